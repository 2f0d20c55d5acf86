import council from './builtin/council.md';
import engineer from './builtin/engineer.md';
import reviewer from './builtin/reviewer.md';
import teamLead from './builtin/team-lead.md';

/** Markdown by name. Front matter gives the `description`, and any other key of a profile. */
export const BUILT_IN_ROLES: Record<string, string> = {
  'team-lead': teamLead,
  engineer,
  reviewer,
  council,
};
