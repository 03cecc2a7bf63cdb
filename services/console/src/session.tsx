import { ROLES, type Role } from '@stepwell/contract/vocabulary';
import type { Output } from '@stepwell/sdk/client';
import type { StepwellError } from '@stepwell/sdk/errors';
import { useMutation, useQuery } from '@tanstack/react-query';
import { createContext, type ReactNode, useContext } from 'react';
import { api, queries, send } from './api.ts';
import { Field } from './ui/fields.tsx';
import { Loaded, Notice } from './ui/layout.tsx';

type Caller = Output<'tokens.me'>;

const Session = createContext<Caller>({ name: '', role: 'read' });

export const useCaller = (): Caller => useContext(Session);

export const useMay = (role: Role): boolean => ROLES.indexOf(useCaller().role) >= ROLES.indexOf(role);

export async function signOut(): Promise<void> {
  await send('POST', '/sign-out');
  await queries.resetQueries();
}

/** Shows its children to someone who is signed in, and the way in to anyone else. */
export function SignedIn({ children }: { children: ReactNode }): ReactNode {
  const me = useQuery({ queryKey: ['tokens.me'], queryFn: findCaller });
  return (
    <Loaded from={{ data: me.data, error: me.data ? null : me.error }}>
      {(caller) => (caller ? <Session value={caller}>{children}</Session> : <SignIn />)}
    </Loaded>
  );
}

function findCaller(): Promise<Caller | null> {
  return api.call('tokens.me', {}).catch((error: StepwellError) => {
    if (error.status === 401) return null;
    throw error;
  });
}

function SignIn(): ReactNode {
  const { mutate, error } = useMutation({
    mutationFn: (form: FormData) =>
      send('POST', '/sign-in', JSON.stringify({ token: String(form.get('token')).trim() })),
    onSuccess: () => queries.resetQueries(),
  });
  return (
    <main className="sign-in">
      <title>Sign in · Stepwell</title>
      <form className="card" action={(form) => mutate(form)}>
        <h1>Sign in to Stepwell</h1>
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
        {error && <Notice tone="bad">{error.message}</Notice>}
        <button type="submit" className="primary">
          Sign in
        </button>
      </form>
    </main>
  );
}
