import path from 'node:path';
import { oneLine } from '../../../protocol/text';
import { runProgram } from '../../support/programs';

/** Runs one of the store's own programs, from source or bundled, and returns what it prints. */
export async function runSideProgram(
  name: 'create-database' | 'export-snapshot',
  args: string[],
  signal?: AbortSignal,
): Promise<string> {
  const extension = path.extname(__filename);
  const loader = extension === '.ts' ? ['--require', 'tsx/cjs'] : [];
  const script = path.join(__dirname, `${name}${extension}`);
  try {
    const options = { cwd: __dirname, env: { ELECTRON_RUN_AS_NODE: '1' }, signal };
    return (await runProgram(process.execPath, [...loader, script, ...args], options)).stdout;
  } catch (error) {
    const {
      stderr,
      signal: ended,
      code,
    } = error as { stderr?: string; signal?: string | null; code?: unknown };
    throw new Error(oneLine(stderr ?? '', 300) || (ended ?? String(code)), { cause: error });
  }
}
