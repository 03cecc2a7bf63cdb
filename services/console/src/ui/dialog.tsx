// The one dialog through which every change goes. It belongs to the shell, so no refresh of a page can alter or close it.
import { useMutation } from '@tanstack/react-query';
import {
  createContext,
  type FormEvent,
  type ReactElement,
  type ReactNode,
  use,
  useEffect,
  useId,
  useLayoutEffect,
  useRef,
  useState,
  useSyncExternalStore,
} from 'react';
import { queries } from '../api.ts';
import { isUnanswered, noteNewDialog, repeats } from '../transport.ts';
import { Watched } from '../watched.ts';
import { FieldFaults, useFaults } from './faults.ts';
import { Notice } from './layout.tsx';
import { tell } from './toast.tsx';

/** Text is told in a toast. An element takes the place of the form, which then cannot be confirmed again. */
export type Outcome = string | ReactElement | undefined;
/** `form` holds the dialog's fields. */
export type Perform = (form: FormData) => Promise<Outcome>;

export interface Asking {
  readonly question: string;
  readonly confirm: string;
  /** Without it, one of the children gives it through `useConfirm`. */
  readonly perform?: Perform;
  readonly children?: ReactNode;
  readonly look?: 'primary' | 'danger';
  /**
   * The request names exactly what the dialog shows, and the service refuses what no longer holds. Any other dialog
   * cannot be confirmed once its subject has changed.
   */
  readonly isExact?: boolean;
}

const REPEATED =
  'You had sent the same before, without an answer, so the two count as one. If you meant a second one, do it again.';

type Asked = Asking & { readonly subject: string };

/** How many buttons of the page offer each subject. */
const offers = new Map<string, number>();
const offerChanges = new Watched(0);
export const onOffersChange = offerChanges.subscribe;

function offer(subject: string, change: number): void {
  const count = (offers.get(subject) ?? 0) + change;
  if (count > 0) offers.set(subject, count);
  else offers.delete(subject);
  offerChanges.set(offerChanges.get() + 1);
}

const Opening = createContext<(asked: Asked) => void>(() => {});
const Confirming = createContext<(perform: Perform | undefined) => void>(() => {});

/** Gives the way to open the dialog. That says when the page no longer offers this subject. */
export function useAsk(subject: string): (asking: Asking) => void {
  const open = use(Opening);
  useEffect(() => {
    offer(subject, 1);
    return () => offer(subject, -1);
  }, [subject]);
  return (asking) => open({ ...asking, subject });
}

/** For a form that first reads what would happen. It cannot be confirmed while `perform` is undefined. */
export function useConfirm(perform: Perform | undefined): void {
  const give = use(Confirming);
  useLayoutEffect(() => give(perform));
}

export function Dialogs({ children }: { children: ReactNode }): ReactNode {
  const [asked, setAsked] = useState<Asked>();
  return (
    <Opening value={setAsked}>
      {children}
      {asked && <Dialog asked={asked} close={() => setAsked((now) => (now === asked ? undefined : now))} />}
    </Opening>
  );
}

function Dialog({ asked, close }: { asked: Asked; close(): void }): ReactNode {
  const [dialog, heading] = [useRef<HTMLDialogElement>(null), useId()];
  const [result, setResult] = useState<ReactElement>();
  useEffect(() => {
    const opener = document.activeElement;
    noteNewDialog();
    dialog.current?.showModal();
    return () => (opener instanceof HTMLElement ? opener.focus() : undefined);
  }, [dialog]);
  const end = (outcome: Outcome): void => {
    if (typeof outcome === 'object' && dialog.current) {
      setResult(outcome);
      return;
    }
    tell(outcome, typeof outcome === 'object' ? 'wait' : 'good');
    close();
  };
  return (
    <dialog
      ref={dialog}
      aria-labelledby={heading}
      onClose={close}
      // The second half of a double click is meant for the button that opened the dialog.
      onClickCapture={(event) => {
        if (event.detail < 2 || !(event.target as Element).closest('footer')) return;
        event.preventDefault();
        event.stopPropagation();
      }}
    >
      <h2 id={heading}>{asked.question}</h2>
      {result ? (
        <div className="form">
          {result}
          <footer className="row">
            <button type="button" onClick={close} ref={(button) => button?.focus()}>
              Close
            </button>
          </footer>
        </div>
      ) : (
        <Form {...asked} end={end} close={close} />
      )}
    </dialog>
  );
}

function Form({ end, close, ...asked }: Asked & { end(outcome: Outcome): void; close(): void }): ReactNode {
  const { subject, confirm, children, look, isExact } = asked;
  const [form, perform] = [useRef<HTMLFormElement>(null), useRef(asked.perform)];
  const [isReady, setReady] = useState(asked.perform !== undefined);
  const { faults, summary, check, showRefusal, clear } = useFaults(form);
  const { mutate, error, isPending, isSuccess } = useMutation({
    async mutationFn(fields: FormData) {
      const before = repeats.get();
      end(await perform.current?.(fields));
      if (repeats.get() > before) tell(REPEATED, 'wait');
    },
    // The dialog may have been closed meanwhile, and a failure must not pass unseen.
    onError: (failure) => (form.current ? showRefusal(failure) : tell(failure.message, 'bad')),
    onSettled: () => void queries.invalidateQueries(),
  });
  const isBusy = isPending || isSuccess;
  const hasChanged = !useSyncExternalStore(onOffersChange, () => offers.has(subject)) && !isBusy;
  const isArmed = isReady && !isBusy && (isExact || !hasChanged);
  const give = (given: Perform | undefined): void => {
    perform.current = given;
    setReady(given !== undefined);
  };
  const submit = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    if (isArmed && check()) mutate(new FormData(event.currentTarget));
  };
  return (
    <form className="form" ref={form} noValidate onSubmit={submit} onInput={({ target }) => clear(target as Element)}>
      <Confirming value={give}>
        <FieldFaults value={faults}>{children}</FieldFaults>
      </Confirming>
      <footer className="row">
        {hasChanged && (
          <Notice tone="wait">
            This has changed since the dialog opened.{' '}
            {isExact ? 'Confirming acts on no more than is shown here.' : 'Go back to see how it stands now.'}
          </Notice>
        )}
        {summary && <Notice tone="bad">{summary}</Notice>}
        {isUnanswered(error) && (
          <Notice tone="wait">It may have been done. Confirming again does not do it twice.</Notice>
        )}
        <button type="button" onClick={close}>
          Go back
        </button>
        <button type="submit" className={look ?? 'primary'} disabled={!isArmed}>
          {confirm}
        </button>
      </footer>
    </form>
  );
}
