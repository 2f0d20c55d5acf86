import type { BridgeSpec } from '../wire';

/** What the model is told of a prompt that calls a skill, as `/name` or `/genie:name`. Null for any other. */
export function skillNote(prompt: string, skills: BridgeSpec['skills']): string | null {
  const [, called = '', words = ''] = /^\/(?:genie:)?(\S+)\s*(.*)$/s.exec(prompt) ?? [];
  const skill = skills.find(({ name }) => name.toLowerCase() === called.toLowerCase());
  if (!skill) return null;
  const text = skill.text.replaceAll('$ARGUMENTS', () => words);
  return `The next message calls the skill "${skill.name}". Follow it:\n\n${text}`;
}
