// `opencode run` exits when its session is interrupted. So there a silent response is made to fail
// instead, as if its connection had dropped, and the run is held in the retry hook.

/** Returns a function that fails the response, and says whether it was still arriving.
 * @param {{response: Response}} event Edited in place. */
export function cuttable(event) {
  const { response } = event;
  if (!response.ok || !response.body) return undefined;
  const cutting = new AbortController();
  let arriving = true;
  const through = new TransformStream({ flush: () => void (arriving = false) });
  event.response = new Response(response.body.pipeThrough(through, { signal: cutting.signal }), response);
  return () => {
    if (arriving) cutting.abort(new Error("heeler ended a silent stream"));
    return arriving;
  };
}
