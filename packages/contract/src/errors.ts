/** Each error's code, with its HTTP status. */
export const ERRORS = {
  invalid_request: 400,
  invalid_params: 400,
  workflow_invalid: 400,
  token_missing: 401,
  token_invalid: 401,
  signature_invalid: 401,
  token_not_authorized: 403,
  not_an_approver: 403,
  force_not_allowed: 403,
  not_found: 404,
  workflow_not_found: 404,
  job_not_found: 404,
  not_callable: 404,
  refused: 409,
  exists: 409,
  idempotency_conflict: 409,
  too_large: 413,
  rate_limited: 429,
  internal: 500,
  busy: 503,
  unavailable: 503,
} as const;

export type ErrorCode = keyof typeof ERRORS;

/** Any operation can give these, so none lists them. */
export const COMMON_ERRORS: readonly ErrorCode[] = [
  ...(['invalid_request', 'invalid_params', 'too_large', 'internal', 'busy', 'unavailable'] as const),
  ...(['token_missing', 'token_invalid', 'token_not_authorized'] as const),
];

/** Those of every operation that starts a run. */
export const START_ERRORS = ['idempotency_conflict', 'rate_limited', 'force_not_allowed'] as const;
