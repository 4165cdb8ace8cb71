import { useQuery } from '@tanstack/react-query';
import { SearchX } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import type { SettingsView, SettingView } from '../../main/model/settings.ts';
import { queries } from '../api/client.ts';
import { Keys } from '../commands/keys.tsx';
import { useCommands } from '../commands/use-commands.ts';
import { SearchField } from '../ui/field.tsx';
import { FilterMenu } from '../ui/menu.tsx';
import { Scroller } from '../ui/scroller.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Doctor } from './doctor.tsx';
import { EDITABLE, meaningOf, tableOf } from './editable.ts';
import { LAYERS, SettingRow } from './setting-row.tsx';

const FIRST_TABLES = Object.keys(EDITABLE).map(tableOf);
const LAYER_OPTIONS = [
  { value: 'default', label: 'Default' },
  ...Object.entries(LAYERS).map(([value, { word }]) => ({ value, label: word })),
];

export function Settings(): ReactNode {
  const query = useQuery(queries.spend.settings.queryOptions());
  const input = useRef<HTMLInputElement>(null);
  const [search, setSearch] = useState('');
  const [layer, setLayer] = useState<string>();
  useCommands({ filter: () => input.current?.focus() });

  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (setting: SettingView): boolean => {
    const all = [setting.key, setting.text, setting.pinnedBy, meaningOf(setting.key)].join(' ').toLowerCase();
    const isInLayer =
      layer === undefined || layer === setting.layer || (layer === 'override' && setting.override !== null);
    return isInLayer && words.every((word) => all.includes(word));
  };
  return (
    <>
      <div className="flex min-h-12 shrink-0 items-center gap-2 px-4 py-2">
        <h1 className="text-lg font-semibold">Settings</h1>
        <SearchField ref={input} label="Search settings" value={search} onChange={setSearch} className="ml-auto w-55">
          <Keys of="filter" />
        </SearchField>
        <FilterMenu label="Layer" options={LAYER_OPTIONS} value={layer} onChange={setLayer} />
      </div>
      <Scroller className="flex min-h-0 flex-1 flex-col gap-3 px-4 pb-4 @6xl:flex-row-reverse @6xl:items-start">
        <div className="shrink-0 @6xl:w-80">
          <Doctor />
        </div>
        <div className="flex min-w-0 flex-col gap-3 @6xl:flex-1">
          <Loaded query={query} what="settings">
            {(view) => <Tables {...view} matches={matches} />}
          </Loaded>
        </div>
      </Scroller>
    </>
  );
}

interface TablesProps extends SettingsView {
  matches: (setting: SettingView) => boolean;
}

function Tables({ file, settings, runners, matches }: TablesProps): ReactNode {
  const unheeded = settings.filter(({ hasEffect }) => !hasEffect);
  const active = settings.filter(({ hasEffect }) => hasEffect);
  const tables = [...new Set([...FIRST_TABLES, ...active.map(({ key }) => tableOf(key))])];
  const rows = (list: SettingView[]): ReactNode => (
    <ul>
      {list.map((setting) => (
        <SettingRow key={setting.key} setting={setting} runners={runners} hidden={!matches(setting)} />
      ))}
    </ul>
  );
  return (
    <>
      <p className="px-1 text-sm text-muted">
        An override is kept on this machine and applies from the next run. It wins over {file}, and gives way to a
        variable or a flag.
      </p>
      {!settings.some(matches) && (
        <Empty icon={SearchX} title="No setting matches">
          Try other words, or any layer.
        </Empty>
      )}
      {tables.map((table) => {
        const own = active.filter(({ key }) => tableOf(key) === table);
        return (
          <section key={table} aria-label={table} hidden={!own.some(matches)} className="rounded-lg border">
            <h2 className="rounded-t-lg bg-inset px-4 py-1.5 font-semibold">{table}</h2>
            {rows(own)}
          </section>
        );
      })}
      <section aria-label="Set, with no effect" hidden={!unheeded.some(matches)} className="rounded-lg border">
        <h2 className="rounded-t-lg bg-inset px-4 py-1.5 font-semibold">Set, with no effect</h2>
        {rows(unheeded)}
      </section>
    </>
  );
}
