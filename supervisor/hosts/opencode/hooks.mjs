/** An error in a hook would end the run, so the hook then counts as having done nothing.
 * @template {any[]} A @template R @param {(...given: A) => R} hook */
export function harmless(hook) {
  return async (/** @type {A} */ ...given) => {
    try {
      return await hook(...given);
    } catch {
      return undefined;
    }
  };
}
