/** One value for the whole process, however many copies of the adapter load, and across reloads.
 * @template T @param {string} name @param {() => T} create @returns {T} */
export function shared(name, create) {
  const key = Symbol.for(`heeler.${name}`);
  if (!(key in globalThis)) Reflect.set(globalThis, key, create());
  return Reflect.get(globalThis, key);
}
