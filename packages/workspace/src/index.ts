export { inDataDir, readHostId } from './data-dir.ts';
export { isFolder, isTestFile, isYaml, listTestFiles, listYamlFiles, readText, WorkspaceError } from './files.ts';
export { readFolders } from './layers/folders.ts';
export { type Reading, readLayers } from './layers/reading.ts';
export * from './manifests/index.ts';
export { scriptWorkflow } from './script-workflow.ts';
export { DEFAULT_PORT, isEmbedded, loadSettings, type SettingFlags, type Settings } from './settings.ts';
export { FolderExists, type Made, makeFolder, makeWorkspace, TEMPLATES } from './templates.ts';
export { type Loaded, Workspace } from './workspace.ts';
