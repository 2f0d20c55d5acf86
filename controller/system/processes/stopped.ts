import { readFileSync } from 'node:fs';
import { runProgram } from '../../support/programs';
import { HAS_PROC } from './table';

/** Those of these process groups, each named by its leader, in which a signal has stopped a process. */
export async function stoppedGroups(leaders: number[]): Promise<number[]> {
  if (HAS_PROC || leaders.length === 0) return leaders.filter((leader) => hasStopped(leader, leader));
  const { stdout } = await runProgram('/bin/ps', ['-A', '-o', 'pgid=', '-o', 'stat='], {
    env: { LC_ALL: 'C' },
  });
  const stopped = [...stdout.matchAll(/^ *(\d+) +T/gm)].map(([, group]) => Number(group));
  return leaders.filter((leader) => stopped.includes(leader));
}

/** Walks down from the leader, which costs far less than a list of all processes. */
function hasStopped(pid: number, leader: number): boolean {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const [state, , group] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    if (Number(group) !== leader) return false;
    if (state === 'T') return true;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'latin1').match(/\d+/g) ?? [];
    return children.some((child) => hasStopped(Number(child), leader));
  } catch {
    // It has ended meanwhile.
    return false;
  }
}
