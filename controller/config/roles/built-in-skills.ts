import council from './skills/council.md';
import review from './skills/review.md';
import sessions from './skills/sessions.md';
import wish from './skills/wish.md';
import work from './skills/work.md';

/** Markdown by name, each as a SKILL.md whose front matter gives the `description`. */
export const BUILT_IN_SKILLS: Record<string, string> = {
  work,
  wish,
  review,
  sessions,
  council,
};
