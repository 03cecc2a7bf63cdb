import type { Role } from '@stepwell/contract';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { queries } from '../api.ts';
import { useMay } from '../session.tsx';
import { Notice } from './layout.tsx';
import { tell } from './toast.tsx';

interface ActionProps {
  readonly label: string;
  /** Gives what to tell the user. `form` holds the fields of `children`. */
  perform(form: FormData): Promise<string | undefined>;
  /** With it, a dialog asks first. */
  readonly question?: string;
  /** The dialog's own button, if that is not `label`. */
  readonly confirm?: string;
  readonly children?: ReactNode;
  readonly look?: 'primary' | 'danger';
  /** Null where `obstacle` already accounts for the role. */
  readonly needs?: Role | null;
  /** Where the role is needed. Without it, the role must have no limit. */
  readonly workflow?: string;
  /** Why it cannot be done now. */
  readonly obstacle?: string | null | false;
  /** Until then, the dialog cannot be confirmed. */
  readonly isReady?: boolean;
}

/** A button that changes something, after which all that is shown is read again. */
export function Action({
  label,
  perform,
  question,
  confirm = label,
  children,
  look,
  needs = 'run',
  workflow,
  obstacle,
  isReady = true,
}: ActionProps): ReactNode {
  const [isAsking, setAsking] = useState(false);
  const isAllowed = useMay(needs ?? 'read', workflow) || needs === null;
  const reason = isAllowed ? obstacle : `This needs the role "${needs}" for ${workflow ?? 'all workflows'}.`;
  const { mutate, reset, error, isPending } = useMutation({
    // Told here, because what it changes may take this button away.
    mutationFn: async (form: FormData) => tell(await perform(form)),
    onSuccess: () => setAsking(false),
    onError: ({ message }) => question === undefined && tell(message, 'bad'),
    onSettled: () => void queries.invalidateQueries(),
  });
  // What it changes may take this button away, and the keyboard would then start again before the menu.
  useEffect(
    () => () => {
      if (document.activeElement === document.body) document.querySelector('main')?.focus({ preventScroll: true });
    },
    [],
  );
  const begin = (): void => {
    reset();
    if (question === undefined) mutate(new FormData());
    else setAsking(true);
  };
  return (
    <>
      <button
        type="button"
        className={look}
        disabled={Boolean(reason) || isPending}
        title={reason || undefined}
        onClick={begin}
      >
        {label}
      </button>
      {isAsking && (
        <Dialog title={question ?? ''} onClose={() => setAsking(false)} onSubmit={mutate}>
          {children}
          {error && <Notice tone="bad">{error.message}</Notice>}
          <footer className="row">
            <button type="button" onClick={() => setAsking(false)}>
              Go back
            </button>
            <button type="submit" className={look ?? 'primary'} disabled={isPending || !isReady}>
              {confirm}
            </button>
          </footer>
        </Dialog>
      )}
    </>
  );
}

function Dialog({
  title,
  children,
  onClose,
  onSubmit,
}: {
  title: string;
  children: ReactNode;
  onClose(): void;
  onSubmit(form: FormData): void;
}): ReactNode {
  const [dialog, heading] = [useRef<HTMLDialogElement>(null), useId()];
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () => (opener instanceof HTMLElement ? opener.focus() : undefined);
  }, [dialog]);
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit(new FormData(event.currentTarget));
        }}
      >
        <h2 id={heading}>{title}</h2>
        {children}
      </form>
    </dialog>
  );
}

/** A field of a form; undefined where it is empty. */
export const textOf = (form: FormData, name: string): string | undefined => String(form.get(name) ?? '') || undefined;
