import type { Question } from './question.ts';
import type { Skill } from './skills.ts';

const describeSkill = ({ name, text }: Skill): string => `## Skill: ${name}\n\n${text}`;

function askForFields(reply: string, fields: readonly string[]): string {
  const lines = fields.map((field) => `  ${field}: <value>`);
  return [`End ${reply} with this YAML block, giving each field a value:`, 'FINAL_OUTPUT:', ...lines].join('\n');
}

/** The step's prompt, after what the agent needs to know and before the form of its answer. */
export function wrapPrompt(
  { prompt, role, step, cwd, project }: Question,
  { hasFiles, skills, fields }: { hasFiles: boolean; skills: readonly Skill[]; fields: readonly string[] },
): string {
  const setting = [
    `You are the ${role} in the step "${step}" of an unattended workflow. Later steps read your reply, so keep it concise.`,
    ...(hasFiles ? [`Put any files that you make in ${cwd}`, `The project is in ${project}`] : []),
  ];
  const parts = [
    setting.join('\n'),
    ...skills.map(describeSkill),
    ...(skills.length > 0 ? ['## Task'] : []),
    prompt,
    ...(fields.length > 0 ? [askForFields('your reply', fields)] : []),
  ];
  return `${parts.join('\n\n')}\n`;
}

/** What a model is told before a conversation's messages. It is empty unless the step asks for something. */
export function instructionsOf(
  { system, role, fields = [] }: { system?: string; role?: string; fields?: readonly string[] },
  skills: readonly Skill[],
): string {
  const closing = fields.length > 0 && askForFields('your final reply', fields);
  return [role && `You are the ${role}.`, system, ...skills.map(describeSkill), closing].filter(Boolean).join('\n\n');
}
