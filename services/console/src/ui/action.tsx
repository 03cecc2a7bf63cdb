import type { Role } from '@stepwell/contract';
import { type ReactNode, useId } from 'react';
import { useMay } from '../session.tsx';
import { type Asking, useAsk } from './dialog.tsx';
import { tell } from './toast.tsx';

interface ActionProps extends Omit<Asking, 'confirm'> {
  readonly label: string;
  /** The dialog's own button, if that is not `label`. */
  readonly confirm?: string;
  /** What else the dialog tells or acts on, beside its question. When that changes, an open dialog says so. */
  readonly about?: unknown;
  /** Null where `obstacle` already accounts for the role. */
  readonly needs?: Role | null;
  /** Where the role is needed. Without it, the role must have no limit. */
  readonly workflow?: string;
  /** Why it cannot be done now. */
  readonly obstacle?: string | null | false;
}

/** A button that changes something. It always asks first, in a dialog that keeps the props of the moment of the click. */
export function Action({ label, about, needs = 'run', workflow, obstacle, ...asking }: ActionProps): ReactNode {
  const isAllowed = useMay(needs ?? 'read', workflow) || needs === null;
  const reason = isAllowed ? obstacle : `This needs the role "${needs}" for ${workflow ?? 'all workflows'}.`;
  const ask = useAsk(JSON.stringify([label, asking.question, about, Boolean(reason)]));
  const id = useId();
  // It is not `disabled`, so that a finger or the keyboard can still ask it why.
  return (
    <span className="action">
      <button
        type="button"
        className={asking.look}
        aria-disabled={Boolean(reason)}
        aria-describedby={reason ? id : undefined}
        onClick={() => (reason ? tell(reason, 'wait') : ask({ confirm: label, ...asking }))}
      >
        {label}
      </button>
      {reason && (
        <span id={id} className="faint reason">
          {reason}
        </span>
      )}
    </span>
  );
}

/** A field of a form; undefined where it is empty. */
export const textOf = (form: FormData, name: string): string | undefined => String(form.get(name) ?? '') || undefined;
