import { type ReactNode, useState } from 'react';

/** Its children exist, and so ask for their data, only while it is open. */
export function Disclosure({
  summary,
  isOpenAtFirst = false,
  children,
}: {
  summary: ReactNode;
  isOpenAtFirst?: boolean;
  children: ReactNode;
}): ReactNode {
  const [isOpen, setOpen] = useState(isOpenAtFirst);
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && children}
    </details>
  );
}
