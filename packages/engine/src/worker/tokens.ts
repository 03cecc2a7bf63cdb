import { ActionError, type ActionResult } from '@stepwell/actions';

const UNAUTHORIZED = 401;

/** A cached token may have been revoked, so a 401, whether raised or given as a result, earns one more call if `renew` says so. */
export async function withFreshTokens(
  call: () => Promise<ActionResult>,
  renew: () => Promise<boolean>,
): Promise<ActionResult> {
  try {
    const result = await call();
    const status = result.kind === 'result' && result.value instanceof Map && result.value.get('status');
    if (status !== UNAUTHORIZED || !(await renew())) return result;
  } catch (error) {
    if (!(error instanceof ActionError && error.failure.status === UNAUTHORIZED && (await renew()))) throw error;
  }
  return call();
}
