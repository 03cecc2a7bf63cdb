import type { WorkflowView } from '@stepwell/contract';
import { RawJson } from '@stepwell/sdk/json';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { api, pathOf } from '../api.ts';
import { Action, textOf } from '../ui/action.tsx';
import { Field } from '../ui/fields.tsx';
import { outline, type Schema } from './outline.ts';

type Input = WorkflowView['inputs'][number] & { readonly schema?: Schema };

/** Stands for the type of an input that has several, and is therefore typed as JSON. */
const SEVERAL = 'value';
const IN_JSON = ['array', 'object', SEVERAL];

function inputsOf({ inputs, inputSchema }: WorkflowView): Input[] {
  return inputs.map((input) => {
    const schema = (inputSchema as Schema).properties?.[input.name];
    const hasSeveral = schema?.anyOf ?? Array.isArray(schema?.type);
    return { ...input, schema, type: input.type ?? (hasSeveral ? SEVERAL : undefined) };
  });
}

/** The outline of a list or an object stays in sight while it is typed. */
function hintOf({ description, type = '', required, schema = {} }: Input): string {
  const shape = schema.items || schema.properties || type === SEVERAL ? outline(schema) : type;
  return [description, shape, !required && 'optional'].filter(Boolean).join(' · ');
}

/** What was typed for an input, as JSON. The text is kept as it is, so that no digit of a number is lost. */
function jsonOf({ name, type = 'string', enumJson }: Input, typed: string): string {
  if (type === 'string' && !enumJson) return JSON.stringify(typed);
  try {
    JSON.parse(typed);
    return typed;
  } catch {
    throw new Error(`${name} must be ${IN_JSON.includes(type) ? `a JSON ${type}` : 'a number'}.`);
  }
}

/** Undefined where the field was left empty. A file is stored first. */
async function entryOf(form: FormData, input: Input): Promise<string | undefined> {
  const file = form.get(`input ${input.name}`);
  if (file instanceof File)
    return file.name === '' ? undefined : api.json('files.upload', { name: file.name, payload: file });
  const typed = textOf(form, `input ${input.name}`);
  return typed === undefined ? undefined : jsonOf(input, typed);
}

function Control({ id, input }: { id: string; input: Input }): ReactNode {
  const { type = 'string', defaultJson, enumJson } = input;
  const common = { id, name: `input ${input.name}`, required: input.required && defaultJson === undefined };
  const shown = (json: string): string => (json.startsWith('"') ? JSON.parse(json) : json);
  const options = enumJson ?? (type === 'boolean' ? ['true', 'false'] : undefined);
  const placeholder = defaultJson && shown(defaultJson);
  if (type === 'file') return <input {...common} type="file" />;
  if (options) {
    return (
      <select {...common} defaultValue={defaultJson}>
        {defaultJson === undefined && <option value="" />}
        {options.map((json) => (
          <option key={json} value={json}>
            {shown(json)}
          </option>
        ))}
      </select>
    );
  }
  if (IN_JSON.includes(type))
    return (
      <textarea
        {...common}
        className="mono"
        placeholder={defaultJson ?? (type === SEVERAL ? 'JSON' : outline({ type }))}
      />
    );
  return <input {...common} placeholder={placeholder} inputMode={type === 'string' ? undefined : 'decimal'} />;
}

/** A form made from a workflow's declared inputs. One that is left empty takes its default. */
export function Start({ of, look }: { look?: 'primary'; of: WorkflowView }): ReactNode {
  const [workflow, inputs] = [of.name, inputsOf(of)];
  const [, go] = useLocation();
  const perform = async (form: FormData): Promise<undefined> => {
    const given: string[] = [];
    for (const input of inputs) {
      const json = await entryOf(form, input);
      if (json !== undefined) given.push(`${JSON.stringify(input.name)}:${json}`);
    }
    const [all, ref] = [textOf(form, 'all'), textOf(form, 'ref')];
    const json =
      all === undefined ? `{${given.join(',')}}` : jsonOf({ name: 'The inputs', type: 'object', required: false }, all);
    const { id } = await api.call('workflows.start', { workflow, inputs: new RawJson(json), ref });
    go(pathOf(['runs', id]));
  };
  return (
    <Action label="Start" workflow={workflow} look={look} question={`Start ${workflow}`} perform={perform}>
      {inputs.map((input) => (
        <Field key={input.name} label={input.name} hint={hintOf(input)}>
          {(id) => <Control id={id} input={input} />}
        </Field>
      ))}
      {inputs.length === 0 && (
        <Field label="Inputs" hint="It declares none, and takes any as a JSON object">
          {(id) => <textarea id={id} name="all" className="mono" placeholder="{ }" />}
        </Field>
      )}
      <Field label="Ref" hint="A branch, tag or version; optional">
        {(id) => <input id={id} name="ref" />}
      </Field>
    </Action>
  );
}
