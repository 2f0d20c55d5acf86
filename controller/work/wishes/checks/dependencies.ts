// Tells a check that fails for want of installed dependencies from one that fails because the work is not done.
import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import type { Git } from '../../../system/git/run';
import { isFolder } from '../../../support/files';
import { findProgram } from '../../../support/programs';
import { bareProgramsOf } from './bare-programs';
import { complaintsIn, type Complaint, type Language } from './complaints';
import { ECOSYSTEMS, manifestsOf, packageIn, setupFor, type Manifest } from './manifests';

/** Python modules whose names say nothing of their packages'. */
const PACKAGE_OF: Record<string, string> = {
  PIL: 'pillow',
  attr: 'attrs',
  bs4: 'beautifulsoup4',
  cv2: 'opencv-python',
  rest_framework: 'djangorestframework',
  sklearn: 'scikit-learn',
};
const PYTHON_TOOL = /^(pytest|tox|nox|ruff|mypy|pyright|flake8|pylint|black|isort|coverage)$/;

/** Whether it is worth running the checks to look for missing dependencies. It is cheap, and runs no project code. */
export async function mayLackDependencies(
  checkout: Git,
  mainCheckout: string,
  options?: { checks: string[]; path: string | undefined },
): Promise<boolean> {
  if (options?.checks.flatMap(bareProgramsOf).some((name) => !findProgram(name, options.path))) return true;
  return (await placesOf(checkout, mainCheckout)).some((place) =>
    place.language === 'node' && place.file ? uninstalled(place).length > 0 : !hasFolder(place, place.folder),
  );
}

/**
 * The dependency whose absence failed `check`. Null when in doubt, because an answer blocks the team.
 * `output` is that of the check's `Outcome`: the command and the end of what it printed.
 */
export async function lackingDependency(
  checkout: Git,
  mainCheckout: string,
  output: string,
  { hasSetup = true, check }: { hasSetup?: boolean; check: string },
): Promise<{ missing: string; setup: string | null } | null> {
  const complaints = complaintsIn(output);
  if (complaints.length === 0) return null;
  const places = await placesOf(checkout, mainCheckout);
  const isNamed = ({ folder }: Package): boolean =>
    folder !== checkout.cwd && output.split(/[\s'"=;()]/).some((word) => names(word, folder, checkout.cwd));
  // If the root is installed, an uninstalled subfolder, such as an example, counts only when the output names it.
  const isRootInstalled = (language: Language): boolean =>
    places.some(
      (one) => one.language === language && one.folder === checkout.cwd && hasFolder(one, one.folder),
    );
  const likely = [...places.filter(isNamed), ...places.filter(({ language }) => !isRootInstalled(language))];
  for (const complaint of complaints) {
    const place = [...likely, ...places.filter(({ folder }) => folder === checkout.cwd)].find(
      (one) => (complaint.language ?? one.language) === one.language && explains(one, complaint, check),
    );
    if (!place) continue;
    // The project's own package is installed even if its manifest needs no other.
    const all = places.map((one) =>
      one === place && isOwnPackage(one, complaint) ? { ...one, declared: [complaint.name] } : one,
    );
    return { missing: complaint.name, setup: place.file ? setupFor(place, all, checkout.cwd) : null };
  }
  // With no set-up, nothing that an agent writes can put a program on the PATH.
  const programs = hasSetup ? [] : bareProgramsOf(check);
  const missing = programs.find((name) => output.includes(`: ${name}: command not found`));
  return missing === undefined ? null : { missing, setup: setupWith(missing, places, checkout.cwd) };
}

/** The set-up that also installs a program which no manifest lists. */
function setupWith(program: string, places: Package[], root: string): string | null {
  if (!PYTHON_TOOL.test(program)) return null;
  const { install } = ECOSYSTEMS.python;
  const project = places.find(
    ({ language, folder, file }) => language === 'python' && folder === root && file,
  );
  const setup = project ? setupFor(project, places, root) : install;
  return `${setup.startsWith(install) ? setup : install} ${program}`;
}

/** Python finds a package under src/ only when its project is installed. */
function isOwnPackage({ file, folder }: Package, { kind, name }: Complaint): boolean {
  return (
    kind === 'package' &&
    /(pyproject\.toml|setup\.py)$/.test(file) &&
    [name, `${name}.py`].some((entry) => existsSync(path.join(folder, 'src', entry)))
  );
}

/**
 * A manifest, with `main`, the same folder in the main checkout. `file` is empty if only `main` shows
 * that there are dependencies.
 */
interface Package extends Manifest {
  main: string;
}

async function placesOf(checkout: Git, mainCheckout: string): Promise<Package[]> {
  const manifests = await manifestsOf(checkout);
  const bare = (['node', 'python', 'php'] as const)
    .filter((language) => !manifests.some((one) => one.language === language))
    .map((language) => ({ language, file: '', folder: checkout.cwd, declared: [] }))
    .filter((place) => hasFolder(place, mainCheckout));
  return [...manifests, ...bare].map((place) => ({
    ...place,
    main: path.join(mainCheckout, path.relative(checkout.cwd, place.folder)),
  }));
}

function names(word: string, folder: string, root: string): boolean {
  return `${path.resolve(root, word.replace(/^file:\/\//, ''))}/`.startsWith(`${folder}/`);
}

function explains(place: Package, complaint: Complaint, check: string): boolean {
  const { language, folder, main, file } = place;
  const { kind, name } = complaint;
  const isIncomplete = !hasFolder(place, folder) || uninstalled(place).length > 0;
  if (kind === 'all') {
    if (language === 'node') return uninstalled(place).length > 0;
    return language === 'ruby' || language === 'elixir' || isIncomplete;
  }
  if (isInstalled(language, folder, complaint)) return false;
  if (isOwnPackage(place, complaint)) return true;
  // In a complete installation, what only the main checkout has is a leftover that nobody has declared.
  if (isIncomplete && isInstalled(language, main, complaint)) return true;
  if (language !== 'node') {
    return place.declared.some((one) => plain(one) === plain(PACKAGE_OF[name] ?? name));
  }
  const absent = uninstalled(place);
  if (absent.includes(name) || (kind === 'package' && absent.includes(`@types/${name}`))) return true;
  if (kind === 'package' || !file) return false;

  // A program may be named unlike its package. The main checkout's packages are known not to have it.
  const { bin, scripts } = packageIn(folder);
  const command = /^.*\b(npx|bunx|exec|yarn|pnpm|node_modules)\b.*/.exec(check.trim())?.[0] ?? '';
  return (
    !Object.hasOwn(bin, name) &&
    [command, ...Object.values(scripts)].some((line) => line.split(/[\s;&|()/]/).includes(name)) &&
    absent.some((one) => !inNodeModules(main, one))
  );
}

/** Normalises a Python name, dropping affixes such as `python-` that a package has and its module lacks. */
function plain(name: string): string {
  return name
    .toLowerCase()
    .replace(/[_.]/g, '-')
    .replace(/^(python-|py(?=yaml|jwt|serial))|-(binary|python)$/g, '');
}

function hasFolder({ language }: Manifest, folder: string): boolean {
  return ECOSYSTEMS[language].folders.some((name) => isFolder(path.join(folder, name)));
}

function uninstalled({ language, folder, declared }: Manifest): string[] {
  if (language !== 'node') return [];
  // Yarn's Plug'n'Play installs without node_modules.
  return inNodeModules(folder, '../.pnp.cjs') ? [] : declared.filter((name) => !inNodeModules(folder, name));
}

function inNodeModules(folder: string, name: string): boolean {
  const parent = path.dirname(folder);
  return (
    existsSync(path.join(folder, 'node_modules', name)) || (parent !== folder && inNodeModules(parent, name))
  );
}

function isInstalled(language: Language, folder: string, { kind, name }: Complaint): boolean {
  if (language === 'node') return inNodeModules(folder, kind === 'program' ? `.bin/${name}` : name);
  return ECOSYSTEMS[language].folders.some((one) => {
    const at = (...parts: string[]): string => path.join(folder, one, ...parts);
    if (kind === 'program') return existsSync(at('bin', name));
    const pythons = isFolder(at('lib')) ? readdirSync(at('lib')) : [];
    return pythons.some((python) =>
      [name, `${name}.py`].some((entry) => existsSync(at('lib', python, 'site-packages', entry))),
    );
  });
}
