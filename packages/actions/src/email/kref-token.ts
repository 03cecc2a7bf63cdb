import { createHmac } from 'node:crypto';

const SIGNATURE_BYTES = 8;

/** What follows the kref in a signed token. */
function signature(kref: Buffer, secret: string): Buffer {
  const digest = createHmac('sha256', secret).update(kref).digest();
  return Buffer.concat([Buffer.from(':'), digest.subarray(0, SIGNATURE_BYTES)]);
}

/** A kref as one segment of a URL, signed if there is a secret. */
export function encodeKref(kref: string, secret?: string): string {
  const bytes = Buffer.from(kref);
  return (secret ? Buffer.concat([bytes, signature(bytes, secret)]) : bytes).toString('base64url');
}
