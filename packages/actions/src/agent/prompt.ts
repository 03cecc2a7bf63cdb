import type { Question } from './question.ts';
import type { Skill } from './skills.ts';

/** The step's prompt, after what the agent needs to know and before the form of its answer. */
export function wrapPrompt(
  { prompt, role, step, cwd, project }: Question,
  { hasFiles, skills, fields }: { hasFiles: boolean; skills: readonly Skill[]; fields: readonly string[] },
): string {
  const setting = [
    `You are the ${role} in the step "${step}" of an unattended workflow. Later steps read your reply, so keep it concise.`,
    ...(hasFiles ? [`Put any files that you make in ${cwd}`, `The project is in ${project}`] : []),
  ];
  const closing = [
    'End your reply with this YAML block, giving each field a value:',
    'FINAL_OUTPUT:',
    ...fields.map((field) => `  ${field}: <value>`),
  ];
  const parts = [
    setting.join('\n'),
    ...skills.map(({ name, text }) => `## Skill: ${name}\n\n${text}`),
    ...(skills.length > 0 ? ['## Task'] : []),
    prompt,
    ...(fields.length > 0 ? [closing.join('\n')] : []),
  ];
  return `${parts.join('\n\n')}\n`;
}
