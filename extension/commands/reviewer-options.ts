import type { ProviderName } from '../../protocol/agents';
import type { ProviderView } from '../../protocol/providers';
import type { WishCheck } from '../../protocol/wishes';
import { providerLabel } from '../wording/agent';
import { textOption, type OptionRow } from './options';
import { pickOne } from './pick-one';
import type { ProviderRow } from './pick-provider';

interface Choices {
  provider?: ProviderName;
  reviewerProvider?: ProviderName;
  reviewerModel?: string;
}

/** Run Wish's rows for who reviews. There are none unless there is a choice. */
export function reviewerOptions(
  title: string,
  { groups }: WishCheck,
  providers: ProviderView[],
  plan: Choices,
): OptionRow[] {
  const usable = providers.filter(({ isInstalled, isGuarded }) => isInstalled && isGuarded);
  const ofSettings = providers.find(({ isReviewer }) => isReviewer);
  if (usable.length < 2 && !ofSettings) return [];
  const usual = plan.provider ?? providers.find(({ isDefault }) => isDefault)?.name;
  const builds = ({ name }: ProviderView): boolean =>
    groups.some(({ provider }) => (provider ?? usual) === name);
  const outsiders = usable.filter((provider) => !builds(provider));
  const unset = ofSettings ? `${providerLabel(ofSettings.name)}, from your settings` : 'as the other agents';
  const offer = !ofSettings && outsiders.length > 0 ? ", or pick another maker's model" : '';
  const reviewer: OptionRow = {
    label: '$(eye) Reviewer',
    description: plan.reviewerProvider ? providerLabel(plan.reviewerProvider) : unset + offer,
    edit: async () => {
      const rows = [...outsiders, ...usable.filter(builds)].map((view): ProviderRow => ({
        label: providerLabel(view.name),
        description: builds(view) ? 'also builds this wish' : 'builds none of it',
        provider: view.name,
      }));
      const picked = await pickOne<ProviderRow>([...rows, { label: 'Default', description: unset }], {
        title,
        placeHolder: 'Select who reviews the work',
      });
      if (!picked || picked.provider === plan.reviewerProvider) return;
      // A model's name belongs to one provider.
      Object.assign(plan, { reviewerProvider: picked.provider, reviewerModel: undefined });
    },
  };
  if (!plan.reviewerProvider) return [reviewer];
  const prompt = `A name that ${providerLabel(plan.reviewerProvider)} knows.`;
  const model = {
    icon: 'sparkle',
    title: "Reviewer's Model",
    unset: 'from your settings, or its own',
    prompt,
  };
  return [reviewer, textOption(plan, 'reviewerModel', model)];
}
