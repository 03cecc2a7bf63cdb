// What a model is told of each tool, and the check of the arguments that it then gives.
import { encode, fromPlain, type Limits, type Value, type ValueMap } from '@stepwell/expressions';
import { type AgentTool, checkInputs, holdsFile, type Input, InputError, toJsonSchema } from '@stepwell/language';
import { describeIssue, type Schema } from '@stepwell/sdk/define-action';
import { parseExact } from '@stepwell/sdk/json';
import type { ActionContext, Toolbox } from '../action.ts';
import { invalidArguments, messageOf, permanentError } from '../errors.ts';

export interface Offer {
  readonly name: string;
  /** An entry of the request's `tools`. */
  readonly wire: Value;
  /** The only arguments that the model may give. */
  readonly parameters: readonly string[];
  /** Gives the arguments that the tool gets, or throws an InputError. */
  check(given: ValueMap): Promise<ValueMap>;
}

interface Described extends Pick<Offer, 'check'> {
  readonly description?: string;
  /** A JSON Schema of an object, with `properties`. */
  readonly schema: ValueMap;
}

export async function offerTools({ toolbox, limits }: ActionContext): Promise<Offer[]> {
  const offers: Offer[] = [];
  for (const tool of toolbox?.tools ?? []) {
    const { name } = tool;
    const { description, schema, check } = await describeTool(tool, toolbox as Toolbox, limits);
    const wire = fromPlain({
      type: 'function',
      function: { name, description: tool.description ?? description, parameters: schema },
    });
    offers.push({ name, wire, check, parameters: [...(schema.get('properties') as ValueMap).keys()] });
  }
  return offers;
}

async function describeTool(tool: AgentTool, toolbox: Toolbox, limits: Limits): Promise<Described> {
  const { name, target, parameters, fixed } = tool;
  if (parameters && ('action' in target || tool.description !== undefined)) return fromInputs(name, parameters, limits);
  if ('action' in target) return fromSchema(tool, target.action, (await toolbox.findAction(target.action)).argsSchema);
  const program = await toolbox.findWorkflow(target.workflow);
  if (!program) {
    const message = `the tool "${name}" runs the workflow "${target.workflow}", which is not in the workspace's workflows folder`;
    throw permanentError('unknown_workflow', message);
  }
  // A masked input's default is as good as a secret.
  const closed = [...fixed, ...(program.maskedInputs ?? [])];
  const open = program.inputs.filter((input) => !closed.includes(input.name) && !holdsFile(input));
  return { description: program.description, ...fromInputs(name, parameters ?? open, limits) };
}

function fromInputs(name: string, inputs: readonly Input[], limits: Limits): Described {
  const properties = inputs.map((input) => [input.name, toJsonSchema(input)] as const);
  const required = inputs.flatMap((input) => (input.required && input.defaultJson === undefined ? input.name : []));
  return {
    schema: fromPlain({
      type: 'object',
      properties: new Map(properties),
      required,
      additionalProperties: false,
    }) as ValueMap,
    check: async (given) => checkInputs({ name, inputs }, given, limits),
  };
}

function fromSchema({ name, fixed }: AgentTool, action: string, own: Schema<unknown> | undefined): Described {
  const lacking = (reason: string): Error =>
    invalidArguments(
      `the tool "${name}" needs "parameters", because ${action} ${reason}. Write "parameters: {}" if it has none`,
    );
  const standard = own?.['~standard'];
  if (!standard) throw lacking('has no schema for its arguments');
  if (!standard.jsonSchema) throw lacking('has a schema that gives no JSON Schema');
  let schema: Value;
  try {
    schema = fromPlain(standard.jsonSchema.input({ target: 'draft-07', libraryOptions: { unrepresentable: 'any' } }));
  } catch (error) {
    throw lacking(`has a schema that JSON Schema cannot express (${messageOf(error)})`);
  }
  const properties = schema instanceof Map && schema.get('properties');
  if (!(schema instanceof Map && properties instanceof Map))
    throw lacking('has a schema that does not list its properties');

  const [description, required] = [schema.get('description'), schema.get('required') ?? []];
  for (const key of fixed) properties.delete(key);
  for (const key of ['$schema', 'description']) schema.delete(key);
  schema
    .set(
      'required',
      (required as string[]).filter((key) => !fixed.includes(key)),
    )
    .set('additionalProperties', false);
  return {
    schema,
    description: typeof description === 'string' ? description : undefined,
    async check(given) {
      // The fixed arguments are not known here. What depends on them is checked when the action is called.
      const { issues = [] } = await standard.validate(parseExact(encode(given)));
      const found = issues.filter(({ path: [first] = [] }) =>
        first === undefined
          ? fixed.length === 0
          : !fixed.includes(String(typeof first === 'object' ? first.key : first)),
      );
      if (found.length > 0) throw new InputError(found.map(describeIssue).join('; '));
      return given;
    },
  };
}
