import { adopt } from './adopt';
import { kill, openTerminal, resume, resumeAll, showLastScreen, stop } from './agents';
import { answer } from './answer';
import { allow, alwaysAllow, deny, denyWithReason, showWholeInput } from './approvals';
import { setBudget } from './budget';
import { messageTeam, showChat } from './chat';
import { cleanUp } from './clean-up';
import type { Command } from './command';
import {
  addAndSend,
  addComment,
  cancelEdit,
  commentOnLines,
  deleteComment,
  discardComments,
  editComment,
  saveComment,
  sendComments,
} from './comments';
import { restartController, runDoctor, showLog, startController, stopController } from './controller';
import { askCouncil } from './council';
import { manageDatabase, restoreBackup } from './database';
import { fork, forkToOtherProvider } from './fork';
import { letFileThrough } from './held-files';
import { openSandbox } from './open-sandbox';
import { showHosts } from './hosts';
import { markRead, readMail, reply } from './mail';
import { sendMessage } from './messages';
import { markAllSeen, markSeen, nextNeedsYou, openNeed } from './needs';
import { hire, newAgent } from './new-agent';
import { mergeTeam } from './merge';
import { newTeam } from './new-team';
import { openTeam, openTranscript, searchTranscripts, showApprovals, showReport } from './panels';
import { openPullRequest, updatePullRequest } from './pull-requests';
import { interrupt, resumeWith } from './redirect';
import { reviewChanges } from './review';
import { rewind } from './rewind';
import { editRole } from './roles';
import { liftRules, removeRules } from './rules';
import { planWish } from './plan-wish';
import { reloadWish, runWish } from './run-wish';
import { sendSelection } from './selection';
import { installCli, openSettings, openWalkthrough } from './setup';
import { continueTeam, resetGroup, reviseTeam, skipGroup, startGroup } from './steering';
import { disband, fire, markDone, openWorktree } from './teams';
import { restoreWorktree } from './trash';
import { revokeTrust, trustRepository } from './trust';
import { showUsage } from './usage';
import { newWish } from './wishes';

/** Every command. Titles, icons and menus are in package.json; a test keeps the two in step. */
export const COMMANDS: Record<string, Command> = {
  'genie.newAgent': { run: newAgent },
  'genie.newTeam': { run: newTeam },
  'genie.hire': { run: hire },
  'genie.fire': { run: fire },
  'genie.markDone': { run: markDone },
  'genie.disband': { run: disband },
  'genie.messageTeam': { run: messageTeam },
  'genie.showChat': { run: showChat, readOnly: true },
  'genie.openWorktree': { run: openWorktree, readOnly: true },
  'genie.sendMessage': { run: sendMessage },
  'genie.openTranscript': { run: openTranscript, readOnly: true },
  'genie.searchTranscripts': { run: searchTranscripts, readOnly: true },
  'genie.showApprovals': { run: showApprovals, readOnly: true },
  'genie.showReport': { run: showReport, readOnly: true },
  'genie.openTeam': { run: openTeam, readOnly: true },
  'genie.openTerminal': { run: openTerminal },
  'genie.stop': { run: stop },
  'genie.resume': { run: resume },
  'genie.resumeWith': { run: resumeWith },
  'genie.interrupt': { run: interrupt },
  'genie.rewind': { run: rewind },
  'genie.fork': { run: fork },
  'genie.forkToOtherProvider': { run: forkToOtherProvider },
  'genie.adopt': { run: adopt },
  'genie.resumeAll': { run: resumeAll },
  'genie.kill': { run: kill },
  'genie.showLastScreen': { run: showLastScreen, readOnly: true },
  'genie.nextNeedsYou': { run: nextNeedsYou, readOnly: true },
  'genie.askCouncil': { run: askCouncil },
  'genie.openNeed': { run: openNeed, readOnly: true },
  'genie.allow': { run: allow, answers: true },
  'genie.deny': { run: deny, answers: true },
  'genie.denyWithReason': { run: denyWithReason, answers: true },
  'genie.alwaysAllow': { run: alwaysAllow, answers: true },
  'genie.showWholeInput': { run: showWholeInput, readOnly: true },
  'genie.answer': { run: answer, answers: true },
  'genie.readMail': { run: readMail, readOnly: true },
  'genie.reply': { run: reply },
  'genie.markRead': { run: markRead },
  'genie.markSeen': { run: markSeen, readOnly: true },
  'genie.markAllSeen': { run: markAllSeen, readOnly: true },
  'genie.newWish': { run: newWish },
  'genie.planWish': { run: planWish },
  'genie.runWish': { run: runWish },
  'genie.reloadWish': { run: reloadWish },
  'genie.continueTeam': { run: continueTeam },
  'genie.letFileThrough': { run: letFileThrough },
  'genie.openSandbox': { run: openSandbox },
  'genie.reviseTeam': { run: reviseTeam },
  'genie.mergeTeam': { run: mergeTeam },
  'genie.setBudget': { run: setBudget },
  'genie.openPullRequest': { run: openPullRequest },
  'genie.updatePullRequest': { run: updatePullRequest },
  'genie.startGroup': { run: startGroup },
  'genie.skipGroup': { run: skipGroup },
  'genie.resetGroup': { run: resetGroup },
  'genie.cleanUp': { run: cleanUp },
  'genie.restoreWorktree': { run: restoreWorktree },
  'genie.reviewChanges': { run: reviewChanges },
  'genie.sendComments': { run: sendComments },
  'genie.discardComments': { run: discardComments, readOnly: true, offline: true },
  'genie.commentOnLines': { run: commentOnLines, readOnly: true, offline: true },
  'genie.addComment': { run: addComment, readOnly: true, offline: true },
  'genie.addAndSend': { run: addAndSend, offline: true },
  'genie.editComment': { run: editComment, readOnly: true, offline: true },
  'genie.saveComment': { run: saveComment, readOnly: true, offline: true },
  'genie.cancelEdit': { run: cancelEdit, readOnly: true, offline: true },
  'genie.deleteComment': { run: deleteComment, readOnly: true, offline: true },
  'genie.sendSelection': { run: sendSelection },
  'genie.trustRepository': { run: trustRepository },
  'genie.revokeTrust': { run: revokeTrust },
  'genie.liftRules': { run: liftRules },
  'genie.removeRules': { run: removeRules },
  'genie.editRole': { run: editRole },
  'genie.showUsage': { run: showUsage, readOnly: true },
  'genie.showHosts': { run: showHosts },
  'genie.manageDatabase': { run: manageDatabase },
  'genie.installCli': { run: installCli },
  'genie.openSettings': { run: openSettings, offline: true },
  'genie.openWalkthrough': { run: openWalkthrough, readOnly: true, offline: true },
  'genie.runDoctor': { run: runDoctor, offline: true },
  'genie.showControllerLog': { run: showLog, readOnly: true, offline: true },
  'genie.startController': { run: startController, readOnly: true, offline: true },
  'genie.restoreBackup': { run: restoreBackup, offline: true },
  'genie.stopController': { run: stopController },
  'genie.restartController': { run: restartController, offline: true },
};
