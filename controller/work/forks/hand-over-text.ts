import path from 'node:path';
import { openEnvelope } from '../../../protocol/messages';
import { HandOver } from '../../domain/hand-over';
import { contentOfLine } from '../../domain/log-reader';
import { isUndone } from '../../domain/rewinds';
import { providerOf, spellVerbsFor } from '../../providers/providers';
import { isWithin } from '../../support/files';
import { LogFile } from '../../support/log-file';
import { newFilesIn } from '../../system/git/changes';
import type { Git } from '../../system/git/run';
import type { ForkedConversation, ForkIntent } from './intents';

/** The first message of a fork that can't resume its source's conversation. `git` runs in the fork's worktree. */
export async function handOverText(
  { agent, start }: ForkIntent,
  { provider, log, end, rewinds, goesOn }: ForkedConversation,
  git: Git,
): Promise<string> {
  const { source, checkouts } = agent.options.forkOf;
  const { logFormat, label } = providerOf(provider);
  const [former] = checkouts;
  const inOwnFolder = (text: string): string => text.replaceAll(`${former}/`, () => `${git.cwd}/`);
  const handOver = new HandOver();
  const files = new Set<string>();
  await LogFile.using(log, async (file) => {
    for await (const lines of file.forward(0, Math.min(end, file.size))) {
      for (const line of lines.filter(({ offset }) => !isUndone(rewinds, log, offset))) {
        for (const entry of (logFormat && contentOfLine(line, logFormat))?.entries ?? []) {
          const { body, from } =
            entry.role === 'user' ? openEnvelope(entry.text) : { body: entry.text, from: null };
          handOver.add({ ...entry, text: inOwnFolder(body) }, from);
          for (const edited of entry.toolCall?.files ?? [])
            if (isWithin(former, edited)) files.add(path.relative(former, edited));
        }
      }
    }
  });
  // A transcript does not say what a command has changed, and git does not say what was committed before the start.
  const changed = await git.list(['diff', '-z', '--name-only', start.commit, '--']);
  return handOver.text({
    source: source.name,
    provider: label,
    reading: spellVerbsFor(agent.provider, `\`genie read ${source.name}\``),
    files: [...new Set([...files, ...changed, ...(await newFilesIn(git))])],
    goesOn,
  });
}
