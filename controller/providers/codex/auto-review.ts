import path from 'node:path';
import { z } from 'zod';
import { AUTO_REVIEW } from '../../../protocol/approvals';
import type { Fields } from '../../../protocol/fields';
import { asFields, asText, textOfBlocks } from '../../domain/log-format';
import type { Review } from '../../domain/provider-signals';
import type { ToolUse } from '../../domain/tool-use';
import { lastLineOf, linesSince } from '../../support/log-file';
import type { Reviewer } from '../provider';
import { subagentLogs } from './transcript-files';

const reviewerSetting = z.object({ approvals_reviewer: z.string() });

/** The rollout tells what holds now, whichever file, profile, flag or command chose it. */
const settingsLine = z.object({
  payload: z.union([
    reviewerSetting,
    z.object({ thread_settings: reviewerSetting }).transform((event) => event.thread_settings),
  ]),
});

const ACTION_HEADING = 'Planned action JSON:';

/** With `approvals_reviewer = "auto_review"`. No hook tells its verdict, but it is a subagent with a rollout. */
export const autoReview: Reviewer = {
  name: AUTO_REVIEW,

  async isOn({ transcript }) {
    const line = transcript === null ? undefined : await lastLineOf(transcript, settingsLine);
    return line !== undefined && line.payload.approvals_reviewer !== 'user';
  },

  async reviewOf({ transcript }, call, since) {
    const reviews: Review[] = [];
    for (const log of transcript === null ? [] : subagentLogs(transcript))
      reviews.push(...reviewsIn((await linesSince(log, since.getTime())).reverse(), call));
    // A review that fails is tried again.
    return reviews.find(({ outcome }) => outcome !== 'failed') ?? reviews[0] ?? null;
  },
};

function reviewsIn(lines: Fields[], call: ToolUse): Review[] {
  const reviews: Review[] = [];
  let isAboutCall = false;
  for (const payload of lines.map((line) => asFields(line.payload))) {
    if (payload.role === 'user') {
      const [, ...rest] = textOfBlocks(payload.content).split(ACTION_HEADING);
      const action = rest.at(-1);
      if (action !== undefined) isAboutCall = signsOf(call).every((sign) => action.includes(sign));
    } else if (isAboutCall && (payload.type === 'task_complete' || payload.type === 'turn_aborted')) {
      reviews.push(readVerdict(asText(payload.last_agent_message)));
      isAboutCall = false;
    }
  }
  return reviews;
}

/** What the JSON of the action holds, if it is this call. */
function signsOf({ tool, command, files }: ToolUse): string[] {
  if (files) return files.paths.map((file) => JSON.stringify(path.basename(file)).slice(1));
  return [JSON.stringify(command ?? tool.split('__').at(-1))];
}

/** The reviewer may put words around its JSON. */
function readVerdict(reply: string): Review {
  try {
    const { outcome, rationale } = asFields(
      JSON.parse(reply.slice(reply.indexOf('{'), reply.lastIndexOf('}') + 1)),
    );
    if (outcome === 'deny') return { outcome, reason: asText(rationale) || undefined };
    return { outcome: outcome === 'allow' ? outcome : 'failed' };
  } catch {
    return { outcome: 'failed' };
  }
}
