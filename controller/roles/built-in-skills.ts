import council from './skills/council.md';
import sessions from './skills/sessions.md';

/** Markdown by name, each as a SKILL.md whose front matter gives the `description`. */
export const BUILT_IN_SKILLS: Record<string, string> = {
  sessions,
  council,
};
