// The build gives this to sandbox-runtime in place of its own look-up. That one starts `which`, which not every system
// has, and takes a program for missing if a busy machine needs over a second to answer.
import { findProgram } from '../../support/programs';

export function whichSync(program: string): string | null {
  return findProgram(program, process.env.PATH);
}
