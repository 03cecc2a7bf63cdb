import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { queries, send } from './api.ts';
import { Field } from './ui/fields.tsx';
import { Notice } from './ui/layout.tsx';

interface Offer {
  readonly company?: { readonly url: string; readonly host: string };
  /** Why the company sign-in has just failed. The service tells it only once. */
  readonly refusal: string;
}

export function SignIn(): ReactNode {
  const offer = useQuery({
    queryKey: ['sign-in'],
    queryFn: async (): Promise<Offer> => JSON.parse(await send('GET', '/sign-in/page')),
    refetchOnWindowFocus: false,
  });
  const { mutate, error } = useMutation({
    mutationFn: (form: FormData) =>
      send('POST', '/sign-in', JSON.stringify({ token: String(form.get('token')).trim() })),
    onSuccess: () => queries.resetQueries(),
  });
  if (offer.isPending) return null;
  const { company, refusal } = offer.data ?? {};
  const failure = error?.message ?? offer.error?.message ?? refusal;
  const back = new URLSearchParams({ to: location.pathname + location.search });
  return (
    <main className="sign-in">
      <title>Sign in · Stepwell</title>
      <form className="card" action={(form) => mutate(form)}>
        <h1>Sign in to Stepwell</h1>
        {failure && <Notice tone="bad">{failure}</Notice>}
        {company && (
          <>
            <a className="company" href={`${company.url}?${back}`}>
              Sign in with your company account
            </a>
            <p className="faint">You will be sent to {company.host} and back.</p>
            <hr />
          </>
        )}
        <Field
          label="Token"
          hint={
            <>
              Open the link that <code>stepwell serve</code> printed, or paste STEPWELL_TOKEN, or one from{' '}
              <code>stepwell token create</code>.
            </>
          }
        >
          {(id) => <input id={id} name="token" type="password" required autoComplete="current-password" />}
        </Field>
        <button type="submit" className={company ? undefined : 'primary'}>
          {company ? 'Sign in with the token' : 'Sign in'}
        </button>
      </form>
    </main>
  );
}
