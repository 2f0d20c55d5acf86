import type { z } from 'zod';
import { agentMethods } from './agents';
import { approvalMethods } from './approvals';
import { chatMethods } from './chat';
import { checkpointMethods } from './checkpoints';
import { commitMethods } from './commits';
import { controllerMethods } from './controller';
import { councilMethods } from './council';
import { dataMethods } from './data';
import type { Access } from './define';
import { forkMethods } from './forks';
import { hostMethods } from './hosts';
import { mergingMethods } from './merging';
import { messageMethods } from './messages';
import { planMethods } from './plans';
import { reportMethods } from './report';
import { rescueMethods } from './rescue';
import { reviewMethods } from './review';
import { rewindMethods } from './rewinds';
import { roleMethods } from './roles';
import { ruleMethods } from './rules';
import { runMethods } from './runs';
import { searchMethods } from './search';
import { sessionMethods } from './sessions';
import { signalMethods } from './signals';
import { teamMethods } from './teams';
import { transcriptMethods } from './transcripts';
import { usageMethods } from './usage';
import { wishFileMethods } from './wish-files';
import { workspaceMethods } from './workspace';

/** Everything that a client can ask. On the wire, a request's params are `{ caller, ...params }`. */
export const methods = {
  ...agentMethods,
  ...forkMethods,
  ...roleMethods,
  ...messageMethods,
  ...chatMethods,
  ...approvalMethods,
  ...ruleMethods,
  ...sessionMethods,
  ...runMethods,
  ...mergingMethods,
  ...reviewMethods,
  ...checkpointMethods,
  ...rewindMethods,
  ...commitMethods,
  ...signalMethods,
  ...searchMethods,
  ...councilMethods,
  ...teamMethods,
  ...rescueMethods,
  ...transcriptMethods,
  ...usageMethods,
  ...reportMethods,
  ...wishFileMethods,
  ...planMethods,
  ...hostMethods,
  ...workspaceMethods,
  ...dataMethods,
  ...controllerMethods,
};

type Methods = typeof methods;
export type MethodName = keyof Methods;
/** What a client sends. */
export type Params<Name extends MethodName> = z.input<Methods[Name]['params']>;
/** What a handler gets: checked, with defaults filled in. */
export type ParsedParams<Name extends MethodName> = z.output<Methods[Name]['params']>;
export type Result<Name extends MethodName> = NonNullable<Methods[Name]['result']>;

/** The names of the methods whose definition sets this key of `Access`. */
export type MethodWith<Key extends keyof Access> = {
  [Name in MethodName]: Methods[Name]['access'] extends Required<Pick<Access, Key>> ? Name : never;
}[MethodName];

/** Each method whose definition sets this key of `Access`, with the value that it sets. */
export function methodsWith<Key extends keyof Access>(
  key: Key,
): [MethodWith<Key>, NonNullable<Access[Key]>][] {
  return Object.entries<{ access: Access }>(methods).flatMap(([name, { access }]) => {
    const value = access[key];
    return value === undefined ? [] : [[name as MethodWith<Key>, value]];
  });
}
