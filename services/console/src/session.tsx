import type { Role } from '@stepwell/contract/vocabulary';
import type { Output } from '@stepwell/sdk/client';
import type { StepwellError } from '@stepwell/sdk/errors';
import { useQuery } from '@tanstack/react-query';
import { createContext, type ReactNode, useContext } from 'react';
import { api, queries, send } from './api.ts';
import { allows } from './grants.ts';
import { SignIn } from './sign-in.tsx';
import { Loaded } from './ui/layout.tsx';

type Caller = Output<'tokens.me'>;

const Session = createContext<Caller>({ name: '', role: 'read', grants: [] });

export const useCaller = (): Caller => useContext(Session);

/** Without a workflow, it asks about what belongs to none. */
export const useMay = (role: Role, workflow?: string): boolean => allows(useCaller().grants, role, workflow);

/** The globs of the only workflows that the caller may see. Undefined if it may see everything. */
export function useLimit(): string[] | undefined {
  const { grants } = useCaller();
  if (!grants.every(({ workflows }) => workflows)) return undefined;
  return [...new Set(grants.flatMap(({ workflows }) => workflows ?? []))];
}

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
