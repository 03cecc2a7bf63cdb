/** Stands for a call to your CRM. */
export function score({ email }) {
  if (!email?.includes('@')) throw Object.assign(new Error('the customer has no email address'), { retryable: false });
  return email.length;
}
