import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { queries } from './api.ts';
import { send } from './transport.ts';
import { Field } from './ui/fields.tsx';
import { Notice } from './ui/layout.tsx';
import { tell } from './ui/toast.tsx';

const FIRST_PAGE = '/console/overview';
const isAtFirstPage = location.pathname === FIRST_PAGE;
const ASKED = 'stepwell.asked';
const ASKED_KEPT_MS = 10 * 60_000;

interface Offer {
  readonly company?: { readonly url: string; readonly host: string };
  /** Why a link or the company sign-in has just failed. The service tells it only once. */
  readonly refusal: string;
}

const readOffer = async (): Promise<Offer> => JSON.parse(await send('GET', '/sign-in/page'));

/** A sign-in link opens in a tab of its own, and goes on from there to the page whose form was shown last. */
export function useArrival(): void {
  useEffect(() => {
    const { page, at = 0 } = JSON.parse(localStorage.getItem(ASKED) ?? '{}');
    localStorage.removeItem(ASKED);
    if (isAtFirstPage && Date.now() - at < ASKED_KEPT_MS) navigate(page, { replace: true });
    // A link that fails leaves an earlier sign-in in force. Any other failure here shows on the page itself.
    readOffer().then(
      ({ refusal }) => tell(refusal && `${refusal} You are still signed in as before.`, 'bad'),
      () => {},
    );
  }, []);
}

export function SignIn({ ended }: { ended: string | undefined }): ReactNode {
  const offer = useQuery({ queryKey: ['sign-in'], queryFn: readOffer, refetchOnWindowFocus: false, gcTime: 0 });
  const page = location.pathname + location.search;
  useEffect(() => {
    if (page !== FIRST_PAGE) localStorage.setItem(ASKED, JSON.stringify({ page, at: Date.now() }));
  }, [page]);
  const { mutate, error } = useMutation({
    mutationFn: (form: FormData) =>
      send('POST', '/sign-in', JSON.stringify({ token: String(form.get('token')).trim() })),
    onSuccess: () => queries.resetQueries(),
  });
  if (offer.isPending) return null;
  const { company, refusal } = offer.data ?? {};
  const failure = error?.message ?? offer.error?.message ?? (refusal || ended);
  const back = new URLSearchParams({ to: page });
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
