import { type ComponentProps, type ReactNode, use, useEffect, useId, useLayoutEffect, useRef } from 'react';
import { spaced } from '../words.ts';
import { useQueryParams } from './address.ts';
import { FieldFaults } from './faults.ts';

/** Labels the control that `children` makes with the id, and shows its fault. */
export function Field({
  label,
  hint,
  children,
}: {
  label: string;
  hint?: ReactNode;
  children(id: string): ReactNode;
}): ReactNode {
  const id = useId();
  const fault = use(FieldFaults)[id];
  useEffect(() => {
    document.getElementById(id)?.setAttribute('aria-invalid', String(Boolean(fault)));
    document.getElementById(id)?.setAttribute('aria-describedby', `${id}-notes`);
  });
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children(id)}
      <div id={`${id}-notes`}>
        {fault && <p className="alarm message">{fault}</p>}
        {hint && <p className="faint">{hint}</p>}
      </div>
    </div>
  );
}

/** Its text is sent as it was typed, so that no digit of a number is lost. `expected` words its fault. */
export function JsonArea({
  expected = 'JSON',
  ...props
}: ComponentProps<'textarea'> & { expected?: string }): ReactNode {
  return (
    <textarea
      className="mono"
      spellCheck={false}
      {...props}
      onInput={({ currentTarget: area }) =>
        area.setCustomValidity(isJson(area.value || 'null') ? '' : `This must be ${expected}.`)
      }
    />
  );
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

interface FilterProps {
  readonly name: string;
  readonly label: string;
  /** Other parts of the address that a change makes meaningless. */
  readonly clears?: readonly string[];
}

function useFilter({ name, clears = [] }: FilterProps): [string, (value: string) => void] {
  const [params, change] = useQueryParams();
  return [
    params[name] ?? '',
    (value) => change({ ...Object.fromEntries(clears.map((other) => [other, ''])), [name]: value }),
  ];
}

/** A choice that is kept in the address. */
export function Choice({
  options,
  none = 'All',
  isWords,
  ...props
}: FilterProps & { options: readonly string[]; none?: string; isWords?: boolean }): ReactNode {
  const [value, set] = useFilter(props);
  return (
    <Field label={props.label}>
      {(id) => (
        <select id={id} value={value} onChange={({ target }) => set(target.value)}>
          {[...new Set(['', ...options, value])].map((option) => (
            <option key={option} value={option}>
              {(isWords ? spaced(option) : option) || none}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

/** Holds what is typed, and takes `settled` whenever that changes. It stays the same element, and so keeps the focus. */
export function DraftInput({ settled, ...props }: ComponentProps<'input'> & { settled: string }): ReactNode {
  const box = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (box.current) box.current.value = settled;
  }, [settled]);
  return <input {...props} ref={box} />;
}

/** Text that goes into the address on Enter, or when it is emptied. */
export function Search({ placeholder, ...props }: FilterProps & { placeholder?: string }): ReactNode {
  const [value, set] = useFilter(props);
  return (
    <Field label={props.label}>
      {(id) => (
        <DraftInput
          id={id}
          type="search"
          settled={value}
          placeholder={placeholder}
          onKeyDown={({ key, currentTarget }) => key === 'Enter' && set(currentTarget.value.trim())}
          onChange={({ target }) => target.value === '' && set('')}
        />
      )}
    </Field>
  );
}
