import council from './builtin/council.md';
import docs from './builtin/docs.md';
import engineer from './builtin/engineer.md';
import fix from './builtin/fix.md';
import learn from './builtin/learn.md';
import pm from './builtin/pm.md';
import qa from './builtin/qa.md';
import refactor from './builtin/refactor.md';
import reviewer from './builtin/reviewer.md';
import teamLead from './builtin/team-lead.md';
import trace from './builtin/trace.md';

/** Markdown by name. Front matter gives the `description`, and any other key of a profile. */
export const BUILT_IN_ROLES: Record<string, string> = {
  'team-lead': teamLead,
  pm,
  engineer,
  fix,
  refactor,
  docs,
  reviewer,
  qa,
  trace,
  learn,
  council,
};
