import { asFields, asText, textOfBlocks } from '../../domain/log-format';
import { decodeLine, LogFile } from '../../support/log-file';
import type { PromptFate } from '../provider';

/**
 * An Esc before any output puts a typed prompt back into the input box. Its line stays in the log, where nothing
 * follows from it, and the next prompt branches off before it.
 */
export async function fateOfPrompt(transcript: string, mark: string): Promise<PromptFate> {
  let fate: PromptFate = 'kept';
  let branch = new Set<string>();
  await LogFile.using(transcript, async (log) => {
    for await (const lines of log.forward(0, await log.lineStart(log.size, 0))) {
      for (const line of lines) {
        if (fate !== 'unanswered' && !line.text?.includes(mark)) continue;
        const { type, uuid, parentUuid, origin, message, attachment, isMeta } = asFields(decodeLine(line));
        const isSpoken = (type === 'user' && isMeta !== true) || type === 'assistant';
        const prompt = type === 'user' ? asFields(message).content : asFields(attachment).prompt;
        if (textOfBlocks(prompt).includes(mark)) {
          fate = type === 'user' && asFields(origin).kind === 'human' ? 'unanswered' : 'kept';
          branch = new Set([asText(uuid)]);
        } else if (fate === 'unanswered') {
          const follows = branch.has(asText(parentUuid));
          if (follows) branch.add(asText(uuid));
          if (isSpoken) fate = follows ? 'kept' : 'missing';
        }
      }
    }
  });
  return fate;
}
