import { AgentLogs1798203600000 } from './agent-logs';
import { ApprovalAnswers1798260000000 } from './approval-answers';
import { Approvals1798210800000 } from './approvals';
import { Checkpoints1798440000000 } from './checkpoints';
import { Costs1798290000000 } from './costs';
import { Foundation1798200000000 } from './foundation';
import { Hosts1798250000000 } from './hosts';
import { NamedStates1798280000000 } from './named-states';
import { NobodyHome1798340000000 } from './nobody-home';
import { PullRequestNotes1798420000000 } from './pull-request-notes';
import { PullRequestReadings1798410000000 } from './pull-request-readings';
import { Redirects1798430000000 } from './redirects';
import { RunEvidence1798270000000 } from './run-evidence';
import { SandboxedTeams1798350000000 } from './sandboxed-teams';
import { TeamChat1798212000000 } from './team-chat';
import { TeamEndings1798370000000 } from './team-endings';
import { TeamMerges1798470000000 } from './team-merges';
import { TeamOrigins1798380000000 } from './team-origins';
import { TeamRemotes1798400000000 } from './team-remotes';
import { Usage1798203780000 } from './usage';
import { WishRuns1798240000000 } from './wish-runs';
import { WithdrawnMail1798300000000 } from './withdrawn-mail';
import { Worktrees1798211100000 } from './worktrees';

/** A class name ends in a time in milliseconds, which orders them. A released migration is never edited. */
export const migrations = [
  Foundation1798200000000,
  AgentLogs1798203600000,
  Usage1798203780000,
  Approvals1798210800000,
  Worktrees1798211100000,
  TeamChat1798212000000,
  WishRuns1798240000000,
  Hosts1798250000000,
  ApprovalAnswers1798260000000,
  RunEvidence1798270000000,
  NamedStates1798280000000,
  Costs1798290000000,
  WithdrawnMail1798300000000,
  NobodyHome1798340000000,
  SandboxedTeams1798350000000,
  TeamEndings1798370000000,
  TeamOrigins1798380000000,
  TeamRemotes1798400000000,
  PullRequestReadings1798410000000,
  PullRequestNotes1798420000000,
  Redirects1798430000000,
  Checkpoints1798440000000,
  TeamMerges1798470000000,
];
