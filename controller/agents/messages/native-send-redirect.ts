import { GenieError, messageOf } from '../../../protocol/errors';
import { TEAM } from '../../../protocol/messages';
import { oneLine } from '../../../protocol/text';
import { resolveAgent } from '../../state/agents/resolver';
import type { Chat } from './chat/chat';
import type { Agent } from '../../entities/agent';
import type { Answer, Report } from '../driver/driver';
import type { Mailbox } from '../../state/messages/mailbox';
import type { PostOffice } from './post-office';
import { providerOf } from '../../providers/providers';
import { derivedId } from '../../support/derived-id';
import type { Log } from '../../support/log';
import { sameName } from '../../support/names';
import type { Teams } from '../../state/teams/teams';
import { addressesIn } from '../../state/teams/native-addresses';
import type { NativeTeams } from '../launch/native-teams/native-teams';

export interface NativeSendRedirectDependencies {
  teams: Teams;
  nativeTeams: NativeTeams;
  mailbox: Mailbox;
  postOffice: PostOffice;
  chat: Chat;
  log: Log;
}

/**
 * Turns a member's native message to a teammate into mail. The first hook only diverts the call, and the second
 * posts it under the call's id; so either can be answered without a controller, or be seen twice.
 */
export class NativeSendRedirect {
  constructor(private readonly deps: NativeSendRedirectDependencies) {}

  /** Returns the report's answer, if it is about such a message. */
  async onReport({ agent, nativeSend: send, signal }: Report): Promise<Answer> {
    const { nativeTeams, mailbox, log } = this.deps;
    if (!send || agent.team === null) return undefined;
    if (send.step === 'starting') {
      if (addressesIn(nativeTeams.membersOf(agent.team)).includes(send.to.toLowerCase())) return send.divert;
      log.info(`${agent.name} wrote natively to "${oneLine(send.to, 80)}", who is no teammate`);
      return undefined;
    }
    const id = derivedId(agent.id, send.callId);
    try {
      const message = `Queued for ${await this.post(id, agent, agent.team, send.to, send.text)} as genie mail.`;
      return send.report({ success: true, message });
    } catch (error) {
      // The hook has gone, so this answer reaches nobody. The model was told that its message is
      // queued, so mail corrects that.
      if (signal.aborted) {
        const body = `Your message to ${send.to} did not arrive. ${messageOf(error)} It began: "${oneLine(send.text, 80)}"`;
        await mailbox.post({ id: derivedId(id, 'failed'), from: 'genie', to: agent, body });
      }
      return send.report({ success: false, message: `Not sent. ${messageOf(error)}` });
    }
  }

  /** Returns the recipient's name. */
  private async post(id: string, from: Agent, team: string, name: string, body: string): Promise<string> {
    const { teams, nativeTeams, mailbox, postOffice, chat } = this.deps;
    if (sameName(name, TEAM)) {
      await chat.post({ id, team: teams.get(team), from, body });
      return 'the team';
    }
    const earlier = await mailbox.find(id);
    if (earlier) return earlier.recipient;
    const to = resolveAgent(name, { workspace: from.workspace, team }, nativeTeams.membersOf(team));
    if (!providerOf(to.provider).converses) {
      throw new GenieError(
        'unsupported',
        `"${to.name}" is a shell, which would run the text. To ask for that, use 'genie send --to ${to.name}'.`,
      );
    }
    // A hook can't wait for the delivery.
    await postOffice.accept({ id, to, body }, from, new AbortController().signal);
    return to.name;
  }
}
