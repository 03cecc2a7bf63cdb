import type { Role } from '@stepwell/contract/vocabulary';
import type { Output } from '@stepwell/sdk/client';
import type { StepwellError } from '@stepwell/sdk/errors';
import { useQuery } from '@tanstack/react-query';
import { createContext, type ReactNode, useContext } from 'react';
import { api, queries } from './api.ts';
import { allows } from './grants.ts';
import { SignIn } from './sign-in.tsx';
import { send, turnedAway } from './transport.ts';
import { Loaded } from './ui/layout.tsx';
import { tell } from './ui/toast.tsx';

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

/** Whether this page has had a sign-in that its user has not ended. The browser drops an expired cookie without a word. */
let wasSignedIn = false;

export async function signOut(): Promise<void> {
  try {
    await send('POST', '/sign-out');
  } catch (error) {
    return tell(`You are still signed in. ${(error as Error).message}`, 'bad');
  }
  wasSignedIn = false;
  await queries.resetQueries();
}

turnedAway.subscribe(() => void queries.invalidateQueries({ queryKey: ['tokens.me'] }));

/** Shows its children to someone who is signed in, and the way in to anyone else. */
export function SignedIn({ children }: { children: ReactNode }): ReactNode {
  const me = useQuery({ queryKey: ['tokens.me'], queryFn: findCaller });
  return (
    <Loaded from={{ data: me.data, error: me.data ? null : me.error }}>
      {(found) => ('name' in found ? <Session value={found}>{children}</Session> : <SignIn ended={found.ended} />)}
    </Loaded>
  );
}

/** Where there is no caller, it says why an earlier sign-in has ended, if there was one. */
async function findCaller(): Promise<Caller | { ended: string | undefined }> {
  try {
    const caller = await api.call('tokens.me', {});
    wasSignedIn = true;
    return caller;
  } catch (error) {
    const { status, code, message } = error as StepwellError;
    if (status !== 401) throw error;
    if (code !== 'token_missing') return { ended: message };
    return { ended: wasSignedIn ? 'This sign-in has ended. Sign in again.' : undefined };
  }
}
