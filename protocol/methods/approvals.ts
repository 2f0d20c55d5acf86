import { z } from 'zod';
import type { AgentView } from '../agents';
import {
  DECISIONS,
  type ApprovalView,
  type Decision,
  type ResolvedApproval,
  type ShownApproval,
} from '../approvals';
import { agentTarget, requestId, returning } from './define';

export interface ApprovalCreated {
  approval: ApprovalView;
  /** Seconds; 0 for never. */
  timeout: number;
  defaultAction: Decision;
}

export type AnswerOutcome =
  /** `missed` says what became of a prompt that has only just closed. */
  | { type: 'nothing-pending'; missed?: string }
  | { type: 'selected'; options: number[] }
  | { type: 'dismissed' }
  | { type: 'text'; text: string }
  | { type: 'keys'; keys: string };

export const approvalMethods = {
  'agents/answer': returning<{ agent: AgentView; outcome: AnswerOutcome }>()(
    "Answer the dialog that an agent shows. `choice` is an option's number (`1,3` in a multi-select), `yes`, `no`, or `text:<message>`; anything else is sent as keystrokes.",
    {
      ...agentTarget,
      choice: z.string().min(1),
      /** The `prompt.id` that this answers; by default, the one open when the request arrives. */
      prompt: z.string().optional(),
    },
    { agentVerb: 'answer', tool: 'answer', routedBy: 'agent' },
  ),
  'agents/promptEnd': returning<{ end: string }>()(
    'Say what became of a prompt that is no longer open.',
    { ...agentTarget, prompt: z.string() },
    { routedBy: 'agent' },
  ),
  'approvals/request': returning<ApprovalCreated>()(
    'Ask for a decision. Returns at once, with its id.',
    {
      requestId,
      tool: z.string().min(1).max(200),
      input: z.string(),
      agent: z.string().min(1).max(200).optional(),
      /** Seconds; 0 for never. */
      timeout: z.number().min(0).max(1e9).optional(),
    },
    { agentVerb: 'approval', tool: 'approval_request' },
  ),
  'approvals/wait': returning<ApprovalView>()(
    'Wait until an approval is decided.',
    { id: z.string().min(1) },
    { agentVerb: 'approval', tool: 'approval_wait', routedBy: 'approval' },
  ),
  'approvals/resolve': returning<ResolvedApproval>()(
    'Allow or deny a pending approval, by its id or a prefix of it.',
    {
      id: z.string().min(1),
      decision: z.enum(DECISIONS),
      by: z.string().min(1).max(200).optional(),
      reason: z.string().max(10_000).optional(),
      /** Also add the approval's `always` rules to the user's settings, for its repository. */
      always: z.boolean().optional(),
      /** With `always`: its `always_similar` rules instead. */
      similar: z.boolean().optional(),
      /** With `always`: for every repository. */
      everywhere: z.boolean().optional(),
    },
    { agentVerb: 'approval', tool: 'approval_resolve', routedBy: 'approval' },
  ),
  'approvals/show': returning<ShownApproval>()(
    'Show one approval. For a person, a pending edit is also compared with the files as they are.',
    {
      id: z.string().min(1),
      /** The `mark` of the changes that the caller has. */
      known: z.string().optional(),
    },
    { routedBy: 'approval' },
  ),
  'approvals/list': returning<ApprovalView[]>()(
    'List pending approvals, oldest first; with `all`, decided ones too.',
    {
      agent: z.string().optional(),
      all: z.boolean().optional(),
      /** With `all`: only so many of the latest. */
      last: z.int().positive().optional(),
    },
    { agentVerb: 'approval', tool: 'approval_list' },
  ),
};
