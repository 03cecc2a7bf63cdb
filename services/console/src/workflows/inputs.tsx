// The control for each of a workflow's inputs, and the JSON that its text stands for.
import type { WorkflowView } from '@stepwell/contract';
import { type ComponentProps, type ReactNode, useState } from 'react';
import { Field, JsonArea } from '../ui/fields.tsx';
import { outline, type Schema } from './outline.ts';

type Declared = WorkflowView['inputs'][number];
export type Input = Declared & { readonly type: string; readonly schema?: Schema };

/** Stands for the type of an input that has several, and is therefore typed as JSON. */
const SEVERAL = 'value';
const IN_JSON = ['array', 'object', SEVERAL];

/** A graph file calls an input text where it names no type, so a default that is no text counts for more. */
function typeOf({ type, defaultJson = 'null' }: Declared, schema?: Schema): string {
  if (type !== undefined && type !== 'string') return type;
  if (schema?.anyOf ?? Array.isArray(schema?.type)) return type ?? SEVERAL;
  const preset: unknown = JSON.parse(defaultJson);
  return preset === null ? 'string' : Array.isArray(preset) ? 'array' : typeof preset;
}

export function inputsOf({ inputs, inputSchema }: WorkflowView): Input[] {
  return inputs.map((input) => {
    const schema = (inputSchema as Schema).properties?.[input.name];
    return { ...input, schema, type: typeOf(input, schema) };
  });
}

/** The service names a faulty input so too. */
export const fieldOf = ({ name }: Input): string => `inputs.${name}`;

/** JSON is kept as it was typed, so that no digit of a number is lost. */
export const jsonOf = ({ type, enumJson }: Input, typed: string): string =>
  type === 'string' && !enumJson ? JSON.stringify(typed) : typed;

/** Text loses its quotes, unless it would then be empty or look like one of the `others`. */
function shown(json: string, others: readonly string[] = []): string {
  const bare: string = json.startsWith('"') ? JSON.parse(json) : json;
  return bare === '' || others.includes(bare) ? json : bare;
}

/** The outline of a list or an object stays in sight while it is typed. */
function hintOf({ description, type, required, defaultJson, schema = {} }: Input): string {
  const shape = schema.items || schema.properties || type === SEVERAL ? outline(schema) : type;
  return [description, shape, (!required || defaultJson !== undefined) && 'optional'].filter(Boolean).join(' · ');
}

/** The box that makes an empty field mean empty text. */
export const emptyFieldOf = ({ name }: Input): string => `empty.${name}`;

export function InputField({ input }: { input: Input }): ReactNode {
  const { type, enumJson, defaultJson = '""' } = input;
  return (
    <Field label={input.name} hint={hintOf(input)}>
      {(id) => (
        <>
          <Control id={id} input={input} />
          {type === 'string' && !enumJson && defaultJson !== '""' && (
            <label className="option">
              <input type="checkbox" name={emptyFieldOf(input)} /> If left empty, send empty text and not the default
            </label>
          )}
        </>
      )}
    </Field>
  );
}

/** Every control begins empty, and an empty one sends nothing. So a default is always the file's own value. */
function Control({ id, input }: { id: string; input: Input }): ReactNode {
  const { type, defaultJson, enumJson, isMasked } = input;
  const common = { id, name: fieldOf(input), required: input.required && defaultJson === undefined };
  const options = enumJson ?? (type === 'boolean' ? ['true', 'false'] : undefined);
  const placeholder = defaultJson && shown(defaultJson, options);
  if (type === 'file') return <input {...common} type="file" />;
  if (options) {
    return (
      <select {...common} className={isMasked ? 'masked' : undefined}>
        <option value="">{placeholder && `Default: ${placeholder}`}</option>
        {options.map((json) => (
          <option key={json} value={json}>
            {shown(json, options)}
          </option>
        ))}
      </select>
    );
  }
  if (IN_JSON.includes(type))
    return (
      <JsonArea
        {...common}
        expected={`a JSON ${type}`}
        placeholder={defaultJson ?? (type === SEVERAL ? 'JSON' : outline({ type }))}
      />
    );
  if (type === 'string') return isMasked ? <Masked {...common} /> : <Text {...common} placeholder={placeholder} />;
  return (
    <input
      {...common}
      type={isMasked ? 'password' : 'text'}
      autoComplete={isMasked ? 'new-password' : 'off'}
      placeholder={placeholder}
      onInput={({ currentTarget: box }) =>
        box.setCustomValidity(NUMBER.test(box.value) ? '' : 'This must be a number, written like 1234.5.')
      }
    />
  );
}

const NUMBER = /^(\s*-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?\s*)?$/i;

/** It keeps the line breaks of pasted text. While it has one line, Enter confirms as in any field, and Shift+Enter breaks it. */
function Text(props: ComponentProps<'textarea'>): ReactNode {
  return (
    <textarea
      className="line"
      rows={1}
      {...props}
      onKeyDown={(event) => {
        const { key, shiftKey, nativeEvent, currentTarget: area } = event;
        if (key !== 'Enter' || shiftKey || nativeEvent.isComposing || area.value.includes('\n')) return;
        event.preventDefault();
        area.form?.requestSubmit();
      }}
    />
  );
}

/** A password field drops line breaks, so a pasted key of several lines gets a masked area instead. */
function Masked(props: { id: string; name: string; required: boolean }): ReactNode {
  const [lines, setLines] = useState<string>();
  if (lines !== undefined)
    return (
      <Text {...props} className="line masked" defaultValue={lines} spellCheck={false} autoComplete="off" autoFocus />
    );
  return (
    <input
      {...props}
      type="password"
      autoComplete="new-password"
      onPaste={(event) => {
        const [pasted, { value, selectionStart, selectionEnd }] = [
          event.clipboardData.getData('text'),
          event.currentTarget,
        ];
        if (!/[\r\n]/.test(pasted)) return;
        event.preventDefault();
        setLines(value.slice(0, selectionStart ?? 0) + pasted + value.slice(selectionEnd ?? 0));
      }}
    />
  );
}
