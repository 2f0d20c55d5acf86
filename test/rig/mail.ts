import type { Sandbox } from './sandbox';

const MAIL = /\[genie mail [\da-f]{12} from [\w-]+\] /;

/** The bodies of all the mail in the conversation that the model was last shown. */
export function received(box: Sandbox): string[] {
  const texts = box.model.requests.at(-1)!.userTexts.filter((text) => MAIL.test(text));
  return texts
    .flatMap((text) =>
      text
        .replace(/<\/?pasted_content[^>]*>/g, '')
        .split(MAIL)
        .slice(1),
    )
    .map((body) => body.trimEnd());
}

export const AWKWARD = [
  '/clear',
  '!touch ran',
  '-n --help',
  'exit',
  'ends in ;',
  'ends in \\',
  'ask @README',
  'costs $HOME',
  'one\ntwo\n\n  four\nfive',
  'all:\n\tmake it',
  'é 🎉 漢字 #{pane_id} #(touch ran)',
];
