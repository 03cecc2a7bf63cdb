// Which errors of a user's code leave it open whether a request has arrived. A refused connection or an unknown host does not.

const CUT_OFF =
  /^(ECONNRESET|ECONNABORTED|ENETRESET|EPIPE|E(SOCKET)?TIMEDOUT|ABORT_ERR|ERR_(CANCELED|STREAM_PREMATURE_CLOSE|HTTP2_(STREAM|SESSION)_\w+)|UND_ERR_(SOCKET|ABORT(ED)?|(HEADERS|BODY)_TIMEOUT)|\w*(Abort|Timeout)Error)$/;

/** Database clients such as `pg` and `ioredis` give these no code. */
const SAYS_CUT_OFF = /\bconnection (terminated|is closed|lost)\b|socket hang up|(query read|command) time(d )?out/i;

/** Libraries wrap such an error, as `fetch` does, so its causes count too. */
export function isCutOff(error: unknown): boolean {
  const chain = new Set([error]);
  for (const one of chain) {
    const { code, name, message, cause, errors } = Object(one) as Record<string, unknown>;
    if ([code, name].some((word) => typeof word === 'string' && CUT_OFF.test(word))) return true;
    if (typeof message === 'string' && SAYS_CUT_OFF.test(message)) return true;
    // A getter could make up causes without end.
    if (chain.size < 100) for (const inner of [cause, ...(Array.isArray(errors) ? errors : [])]) chain.add(inner);
  }
  return false;
}
