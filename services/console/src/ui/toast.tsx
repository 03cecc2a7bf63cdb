import { type ReactNode, useEffect } from 'react';
import { useWatched, Watched } from '../watched.ts';

const SHOWN_MS = 6000;

interface Toast {
  readonly message: ReactNode;
  readonly tone: 'good' | 'wait' | 'bad';
}

const latest = new Watched<Toast | undefined>(undefined);

export function tell(message: ReactNode, tone: Toast['tone'] = 'good'): void {
  if (message) latest.set({ message, tone });
}

/** The latest outcome of an action. Any but a success stays until it is dismissed. */
export function Toasts(): ReactNode {
  const toast = useWatched(latest);
  useEffect(() => {
    const timer = toast?.tone === 'good' ? setTimeout(() => latest.set(undefined), SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [toast]);
  useEffect(() => () => latest.set(undefined), []);
  return (
    <div className="toasts" aria-live="polite">
      {toast && (
        <div className={`notice ${toast.tone}`}>
          <div>{toast.message}</div>
          <button type="button" onClick={() => latest.set(undefined)}>
            Dismiss
          </button>
        </div>
      )}
    </div>
  );
}
