export { isFolder, isYaml, listYamlFiles, readText, WorkspaceError } from './files.ts';
export { loadSettings, type SettingFlags, type Settings } from './settings.ts';
export { type Loaded, Workspace } from './workspace.ts';
