import type { GenieEvent } from '../../../protocol/events';
import { LoggedEvent } from '../../entities/event';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import type { Store } from './store';
import { writeBehind } from './write-behind';

const BATCH_ROWS = 500;

const UNRECORDED = ['focus', 'session', 'council', 'checkpoints'] as const;

type Recorded = Exclude<GenieEvent, { type: (typeof UNRECORDED)[number] }>;
type Row = Omit<LoggedEvent, 'id'>;

/** Appends a row for each event. A kill loses those of the last half second; an outage, those during it. */
export function recordEvents(bus: EventBus, store: Store, host: string, log: Log): void {
  const gathered: Row[] = [];
  writeBehind(bus, store, {
    note(event) {
      if (!isRecorded(event)) return false;
      const { type, workspace } = event;
      gathered.push({ type, workspace, host, createdAt: new Date(), ...summaryOf(event) });
      return true;
    },
    async write() {
      while (gathered.length > 0) await store.db.manager.insert(LoggedEvent, gathered.splice(0, BATCH_ROWS));
    },
    onError: (error) => log.error('Could not record events', error),
  });
}

function isRecorded(event: GenieEvent): event is Recorded {
  return !UNRECORDED.some((type) => type === event.type);
}

/** What changed, without the text of any prompt or message. */
function summaryOf(event: Recorded): Pick<Row, 'subjectId' | 'data'> {
  switch (event.type) {
    case 'agent': {
      const { id, name, team, status, activity, reason } = event.agent;
      return { subjectId: id, data: { name, team, status, activity, reason } };
    }
    case 'turn': {
      const { agentId, ...data } = event.turn;
      return { subjectId: agentId, data };
    }
    case 'team': {
      const { id, name, phase, members, mergedInto = null, pullRequest: pull } = event.team;
      // Only how it ends: being offline for a while does not make an old team news.
      const pullRequest = pull && `${pull.state}${pull.needsYou ? ', needs you' : ''}`;
      return { subjectId: id, data: { name, phase, members: members.length, pullRequest, mergedInto } };
    }
    case 'run': {
      const { team, phase, groups } = event.status;
      return {
        subjectId: team,
        data: { phase, merged: groups.filter(({ state }) => state === 'merged').length },
      };
    }
    case 'approval': {
      const { id, agent_name: agent, tool_name: tool, decision } = event.approval;
      return { subjectId: id, data: { agent, tool, decision } };
    }
    case 'chat': {
      const { id, team, from } = event.chat;
      return { subjectId: id, data: { team, from } };
    }
    case 'message': {
      const { id, from, to, state } = event.message;
      return { subjectId: id, data: { from, to, state } };
    }
  }
}
