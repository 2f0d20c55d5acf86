import path from 'node:path';
import type { RuleObjection } from '../../domain/provider-signals';
import { targetsOf } from '../../domain/rules/file-reach';
import type { Place } from '../../domain/rules/place';
import { traceShell } from '../../domain/rules/trace';
import type { ToolUse } from '../../domain/tool-use';
import { isWithin } from '../../support/files';
import { objectionIfNotReading } from './read-only';

/**
 * A fork's conversation is full of paths in the checkouts that it came from. This stops a call that would edit a file
 * there or run a program there, and tells the model where its own copy is.
 */
export function objectionToSourceFolders(
  call: ToolUse,
  sources: string[],
  place: Place,
): RuleObjection | null {
  const [own] = place.roots;
  for (const file of touchedBy(call, place).map((named) => place.disk.follow(named))) {
    // The main checkout holds the repository that all worktrees share.
    const source = sources.find((top) => isWithin(top, file) && !isWithin(path.join(top, '.git'), file));
    if (source === undefined || isWithin(own, file)) continue;
    const message = `You are a fork, and ${source} is the folder of the agent that you were forked from. Leave it alone: your own copy is ${path.join(own, path.relative(source, file))}.`;
    return { type: 'block', rule: "the folder of a fork's source", message };
  }
  return null;
}

function touchedBy(call: ToolUse, place: Place): string[] {
  const { command, files, cwd = place.roots[0] } = call;
  const edited = files?.access === 'Edit' ? files.paths : [];
  if (command === undefined) return edited;
  const trace = traceShell(command, cwd, place);
  const onlyReads = objectionIfNotReading(call) === null;
  return [
    ...edited,
    ...targetsOf(trace, 'Edit', place).map(({ file }) => file),
    ...(onlyReads ? [] : trace.runs.flatMap(({ folders }) => folders)),
  ];
}
