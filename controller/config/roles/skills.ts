import path from 'node:path';
import { GenieError, messageOf } from '../../../protocol/errors';
import { oneLine } from '../../../protocol/text';
import { namesIn } from '../../support/folders';
import { isName, sameName, suggestion } from '../../support/names';
import { BUILT_IN_SKILLS } from './built-in-skills';
import { cutFrontMatter, splitFrontMatter } from './front-matter';
import { findEntry, readMarkdown } from './identity-files';

export interface Skill {
  name: string;
  description: string;
  /** Whether only a person may call it. */
  isManual: boolean;
  text: string;
  /** Null for a built-in one. */
  folder: string | null;
}

interface Found {
  name: string;
  file: string | null;
}

/** The skills in `parents`, strongest first, and then the built-in ones. */
export class Skills {
  private readonly found: Found[];

  constructor(parents: string[]) {
    const written = parents.flatMap((parent) =>
      namesIn(parent).flatMap((name) => {
        const file = isName(name) && findEntry(path.join(parent, name), 'SKILL.md');
        return file ? [{ name, file }] : [];
      }),
    );
    const all = [...written, ...Object.keys(BUILT_IN_SKILLS).map((name) => ({ name, file: null }))];
    this.found = all.filter((skill) => all.find(({ name }) => sameName(name, skill.name)) === skill);
  }

  /** Takes the name with its slash too. */
  get(name: string): Skill {
    const wanted = name.replace(/^\//, '');
    const found = this.found.find((skill) => sameName(skill.name, wanted));
    if (found) return read(found);
    const known = this.found.map((skill) => skill.name);
    throw new GenieError(
      'not_found',
      `There is no skill "${oneLine(name, 80)}".${suggestion(wanted, known)} The skills are ${known.join(', ')}. Add your own as .genie/skills/<name>/SKILL.md.`,
    );
  }

  /** One broken skill must not keep every agent from starting. */
  readable(): { skills: Skill[]; warnings: string[] } {
    const warnings: string[] = [];
    const skills = this.found.flatMap((found) => {
      try {
        return [read(found)];
      } catch (error) {
        warnings.push(`The skill "${found.name}" is left out. ${messageOf(error)}`);
        return [];
      }
    });
    return { skills, warnings };
  }
}

function read({ name, file }: Found): Skill {
  const markdown = file === null ? (BUILT_IN_SKILLS[name] ?? '') : readMarkdown(file);
  const { data, body } = splitFrontMatter(withQuotedDescription(markdown), file ?? name);
  const folder = file && path.dirname(file);
  return {
    name,
    description: typeof data.description === 'string' ? data.description : oneLine(body, 200),
    isManual: data['disable-model-invocation'] === true,
    text: folder ? `${body}\n\nThe files of this skill are in ${folder}.` : body,
    folder,
  };
}

/** Skills in the wild have prose after `description:` and brackets after `argument-hint:` that YAML refuses. */
function withQuotedDescription(markdown: string): string {
  const { yaml, isClosed, body } = cutFrontMatter(markdown);
  if (yaml === null || !isClosed) return markdown;
  const quoted = yaml.replace(
    /^(description|argument-hint):[ \t]+([^\s"'|>].*)$(?!\n[ \t]+\S)/gm,
    (_line, key: string, value: string) => `${key}: ${JSON.stringify(value.trim())}`,
  );
  return `---${quoted}---\n${body}`;
}
