import { AgentLogs1798203600000 } from './agent-logs';
import { Foundation1798200000000 } from './foundation';

/** A class name ends in a time in milliseconds, which orders them. A released migration is never edited. */
export const migrations = [Foundation1798200000000, AgentLogs1798203600000];
