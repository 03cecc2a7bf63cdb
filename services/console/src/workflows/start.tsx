import type { WorkflowView } from '@stepwell/contract';
import { RawJson } from '@stepwell/sdk/json';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { api, pathOf } from '../api.ts';
import { Action, textOf } from '../ui/action.tsx';
import { Field, JsonArea } from '../ui/fields.tsx';
import { emptyFieldOf, fieldOf, type Input, InputField, inputsOf, jsonOf } from './inputs.tsx';

/** Undefined where the field was left empty. A file is stored first. */
async function entryOf(form: FormData, input: Input): Promise<string | undefined> {
  const file = form.get(fieldOf(input));
  if (file instanceof File)
    return file.name === '' ? undefined : api.json('files.upload', { name: file.name, payload: file });
  const typed = textOf(form, fieldOf(input)) ?? (form.has(emptyFieldOf(input)) ? '' : undefined);
  return typed === undefined ? undefined : jsonOf(input, typed);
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
    const json = textOf(form, 'inputs') ?? `{${given.join(',')}}`;
    const { id } = await api.call('workflows.start', { workflow, inputs: new RawJson(json), ref: textOf(form, 'ref') });
    go(pathOf(['runs', id]));
  };
  return (
    <Action
      label="Start"
      workflow={workflow}
      look={look}
      question={`Start ${workflow}`}
      about={of.inputs}
      perform={perform}
    >
      {inputs.map((input) => (
        <InputField key={input.name} input={input} />
      ))}
      {inputs.length === 0 && (
        <Field label="Inputs" hint="It declares none, and takes any as a JSON object">
          {(id) => <JsonArea id={id} name="inputs" expected="a JSON object" placeholder="{ }" />}
        </Field>
      )}
      <Field label="Ref" hint="A branch, tag or version; optional">
        {(id) => <input id={id} name="ref" />}
      </Field>
    </Action>
  );
}
