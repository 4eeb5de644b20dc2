/**
 * Every feature gate as `Name:first-last`, the minor releases that know it, followed by `:value@release`
 * where it is locked. `CSIMigration:14-26:true@25` came in 1.14, is locked on from 1.25 and is gone in 1.27.
 *
 * Ranges follow the Kubernetes documentation, except where a real kubelet disagrees. Locks are from the
 * kubelets of 1.24, 1.25 and 1.29 to 1.34, so one that began between those is entered late, never early.
 */
export const GATE_TABLE = `
APIListChunking:8-32:true@29 APIPriorityAndFairness:18-30:true@29 APIResponseCompression:7-
APISelfSubjectReview:26-29:true@29 APIServerIdentity:20- APIServerTracing:22-:true@34
APIServingWithRoutine:30- Accelerators:6-11 AdmissionWebhookMatchConditions:27-32:true@30
AdvancedAuditing:7-27 AffinityInAnnotations:6-8 AggregatedDiscoveryEndpoint:26-32:true@30 AllAlpha:17-
AllBeta:17- AllowDNSOnlyNodeCSR:31- AllowExtTrafficLocalEndpoints:4-9 AllowInsecureBackendProxy:17-23
AllowInsecureKubeletCertificateSigningRequests:31- AllowParsingUserUIDFromCertAuth:33-
AllowServiceLBStatusOnNonLB:29-34:false@32 AllowUnsafeMalformedObjectDeletion:32-
AnonymousAuthConfigurableEndpoints:31-:true@34 AnyVolumeDataSource:18-:true@33 AppArmor:4-32:true@31
AppArmorFields:30-32:true@31 AttachVolumeLimit:11-21 AuthorizeNodeWithSelectors:31-:true@34
AuthorizePodWebsocketUpgradeCreatePermission:35- AuthorizeWithSelectors:31-:true@34
BalanceAttachedNodeVolumes:11-22 BlockVolume:9-21 BoundServiceAccountTokenVolume:13-23
BtreeWatchCache:32-:true@33 CBORServingAndStorage:32- CPUManager:8-32:true@29 CPUManagerPolicyAlphaOptions:23-
CPUManagerPolicyBetaOptions:23- CPUManagerPolicyOptions:22-:true@33 CRDObservedGenerationTracking:35-
CRDValidationRatcheting:28-:true@33 CRIContainerLogRotation:10-22 CSIBlockVolume:11-21 CSIDriverRegistry:12-21
CSIInlineVolume:15-26:true@25 CSIMigration:14-26:true@25 CSIMigrationAWS:14-26:true@25
CSIMigrationAWSComplete:17-21 CSIMigrationAzureDisk:15-26:true@25 CSIMigrationAzureDiskComplete:17-21
CSIMigrationAzureFile:15-29:true@29 CSIMigrationAzureFileComplete:17-21 CSIMigrationGCE:14-27:true@25
CSIMigrationGCEComplete:17-21 CSIMigrationOpenStack:14-25:true@24 CSIMigrationOpenStackComplete:17-21
CSIMigrationPortworx:23-:true@33 CSIMigrationRBD:23-30 CSIMigrationvSphere:18-28
CSIMigrationvSphereComplete:19-22 CSINodeExpandSecret:25-30:true@29 CSINodeInfo:12-22 CSIPersistentVolume:9-16
CSIServiceAccountToken:20-24:true@24 CSIServiceAccountTokenSecrets:35- CSIStorageCapacity:19-27:true@24
CSIVolumeFSGroupPolicy:19-24:true@24 CSIVolumeHealth:21- CSRDuration:22-25:true@24
ChangeContainerStatusOnKubeletRestart:35- ClearingNominatedNodeNameAfterBinding:34- ClientsAllowCBOR:32-
ClientsPreferCBOR:32- CloudControllerManagerWatchBasedRoutesReconciliation:35-
CloudControllerManagerWebhook:27- CloudDualStackNodeIPs:27-31:true@30 ClusterTrustBundle:27-
ClusterTrustBundleProjection:29- ComponentFlagz:32- ComponentSLIs:26-34:true@32 ComponentStatusz:32-
ConcurrentWatchObjectDecode:31- ConfigurableFSGroupPolicy:18-24:true@24
ConsistentHTTPGetHandlers:26-30:true@30 ConsistentListFromCache:28-:true@34 ConstrainedImpersonation:35-
ContainerCheckpoint:25- ContainerRestartRules:34- ContainerStopSignals:33- ContextualLogging:24-
ControllerManagerLeaderMigration:21-26:true@24 CoordinatedLeaderElection:31- CronJobControllerV2:20-23
CronJobTimeZone:24-28 CronJobsScheduledAnnotation:28-:true@32 CrossNamespaceVolumeDataSource:26-
CustomCPUCFSQuotaPeriod:12- CustomPodDNS:9-16 CustomResourceDefaulting:15-18
CustomResourceFieldSelectors:30-:true@32 CustomResourcePublishOpenAPI:14-18 CustomResourceSubresources:10-18
CustomResourceValidation:8-18 CustomResourceValidationExpressions:23-30:true@29
CustomResourceWebhookConversion:13-18 DRAAdminAccess:32- DRAConsumableCapacity:34-
DRAControlPlaneController:31-31 DRADeviceBindingConditions:34- DRADeviceTaintRules:35- DRADeviceTaints:33-
DRAExtendedResource:34- DRAPartitionableDevices:33- DRAPrioritizedList:33- DRAResourceClaimDeviceStatus:32-
DRASchedulerFilterTimeout:34- DaemonSetUpdateSurge:21-26:true@25 DeclarativeValidation:33-
DeclarativeValidationTakeover:33- DefaultHostNetworkHostPortsInPodTemplates:28-30
DefaultPodTopologySpread:19-25:true@24 DelegateFSGroupToCSIDriver:22-27
DeploymentReplicaSetTerminatingReplicas:33- DetectCacheInconsistency:34- DevicePluginCDIDevices:28-33:true@31
DevicePlugins:8-27 DisableAcceleratorUsageMetrics:19-27:true@25 DisableAllocatorDualWrite:31-
DisableCPUQuotaWithExclusiveCPUs:33- DisableCloudProviders:22-32:true@31
DisableKubeletCloudCredentialProviders:23-32:true@31 DisableNodeKubeProxyVersion:29-
DownwardAPIHugePages:20-28 DryRun:12-27 DynamicAuditing:13-19 DynamicKubeletConfig:4-25
DynamicProvisioningScheduling:11-11 DynamicResourceAllocation:26- DynamicVolumeProvisioning:3-12
EfficientWatchResumption:20-32:true@24 ElasticIndexedJob:27-33:true@31 EnableAggregatedDiscoveryTimeout:16-17
EnableEquivalenceClassCache:8-23 EndpointSlice:16-24:true@24 EndpointSliceNodeName:20-24:true@24
EndpointSliceProxying:18-24:true@24 EndpointSliceTerminatingCondition:20-27 EnvFiles:34-
EphemeralContainers:16-26:true@25 EvenPodsSpread:16-21 EventedPLEG:26- ExecProbeTimeout:20-
ExpandCSIVolumes:14-26 ExpandInUsePersistentVolumes:11-26 ExpandPersistentVolumes:8-26
ExpandedDNSConfig:22-29:true@29 ExperimentalCriticalPodAnnotation:5-16
ExperimentalHostUserNamespaceDefaulting:5-29:false@29 ExternalPolicyForExternalIP:18-22
ExternalServiceAccountTokenSigner:32- GCERegionalPersistentDisk:10-16 GRPCContainerProbe:23-28
GangScheduling:35- GenericEphemeralVolume:19-24:true@24 GenericWorkload:35- GitRepoVolumeDriver:33-
GracefulNodeShutdown:20- GracefulNodeShutdownBasedOnPodPriority:23- HPAConfigurableTolerance:33-
HPAContainerMetrics:20-31:true@30 HPAScaleToZero:16- HonorPVReclaimPolicy:23-:true@33 HostnameOverride:34-
HugePageStorageMediumSize:18-23 HugePages:8-16 HyperVContainer:10-20 IPTablesOwnershipCleanup:25-29:true@29
IPv6DualStack:15-24:true@24 IdentifyPodOS:23-26:true@25 ImageMaximumGCAge:29- ImageVolume:31-
ImmutableEphemeralVolumes:18-23 InOrderInformers:33- InPlacePodLevelResourcesVerticalScaling:35-
InPlacePodVerticalScaling:27- InPlacePodVerticalScalingAllocatedStatus:32-
InPlacePodVerticalScalingExclusiveCPUs:32- InPlacePodVerticalScalingExclusiveMemory:34-
InTreePluginAWSUnregister:21-30 InTreePluginAzureDiskUnregister:21-30 InTreePluginAzureFileUnregister:21-30
InTreePluginGCEUnregister:21-30 InTreePluginOpenStackUnregister:21-30 InTreePluginPortworxUnregister:23-
InTreePluginRBDUnregister:23-30 InTreePluginvSphereUnregister:21-30 IndexedJob:21-25:true@24
InformerResourceVersion:30- IngressClassNamespacedParams:21-24:true@24 Initializers:7-14
JobBackoffLimitPerIndex:28-:true@33 JobManagedBy:30- JobMutableNodeSchedulingDirectives:23-28
JobPodFailurePolicy:25-32:true@31 JobPodReplacementPolicy:28-:true@34 JobReadyPods:23-30:true@29
JobSuccessPolicy:30-:true@33 JobTrackingWithFinalizers:22-28 KMSv1:28- KMSv2:25-31:true@29
KMSv2KDF:28-31:true@29 KubeProxyDrainingTerminatingNodes:28-32:true@31 KubeletCgroupDriverFromCRI:28-:true@34
KubeletConfigFile:8-10 KubeletCrashLoopBackOffMax:32- KubeletCredentialProviders:20-28
KubeletEnsureSecretPulledImages:33- KubeletFineGrainedAuthz:32- KubeletInUserNamespace:22- KubeletPSI:33-
KubeletPluginsWatcher:11-16 KubeletPodResources:13-29:true@29 KubeletPodResourcesDynamicResources:27-
KubeletPodResourcesGet:27- KubeletPodResourcesGetAllocatable:21-29:true@29 KubeletSeparateDiskGC:29-
KubeletServiceAccountTokenForCredentialProviders:33- KubeletTracing:25-:true@34 LegacyNodeRoleBehavior:16-22
LegacyServiceAccountTokenCleanUp:28-31:true@30 LegacyServiceAccountTokenNoAutoGeneration:24-28
LegacyServiceAccountTokenTracking:26-29:true@29 ListFromCacheSnapshot:33- LoadBalancerIPMode:29-34:true@32
LocalStorageCapacityIsolation:7-26:true@25 LocalStorageCapacityIsolationFSQuotaMonitoring:15-
LogarithmicScaleDown:21-:true@31 LoggingAlphaOptions:25- LoggingBetaOptions:25-
MatchLabelKeysInPodAffinity:29-:true@33 MatchLabelKeysInPodTopologySpread:25-
MatchLabelKeysInPodTopologySpreadSelectorMerge:34- MaxUnavailableStatefulSet:24- MemoryManager:21-:true@32
MemoryQoS:22- MinDomainsInPodTopologySpread:24-31:true@30 MinimizeIPTablesRestore:26-29:true@29
MixedProtocolLBService:20-27 MountContainers:9-17 MountPropagation:8-14 MultiCIDRRangeAllocator:25-28
MultiCIDRServiceAllocator:27-:true@34 MutableCSINodeAllocatableCount:33- MutablePVNodeAffinity:35-
MutablePodResourcesForSuspendedJobs:35- MutableSchedulingDirectivesForSuspendedJobs:35-
MutatingAdmissionPolicy:30- NFTablesProxyMode:29-:true@33 NamespaceDefaultLabelName:21-23
NetworkPolicyEndPort:21-26:true@25 NetworkPolicyStatus:24-27 NewVolumeManagerReconstruction:26-31:true@30
NodeDeclaredFeatures:35- NodeDisruptionExclusion:16-22 NodeInclusionPolicyInPodTopologySpread:25-:true@33
NodeLease:12-23 NodeLogQuery:27- NodeOutOfServiceVolumeDetach:24-31:true@29 NodeSwap:22-:true@34
NominatedNodeNameForExpectation:34- NonPreemptingPriority:15-25:true@24 OpenAPIEnums:23- OpenAPIV3:23-28
OpportunisticBatching:35- OrderedNamespaceDeletion:32-:true@34 PDBUnhealthyPodEvictionPolicy:26-32:true@31
PVCProtection:9-10 PersistentLocalVolumes:7-16 PersistentVolumeLastPhaseTransitionTime:28-32:true@31
PodAffinityNamespaceSelector:21-25:true@24 PodAndContainerStatsFromCRI:23- PodCertificateRequest:34-
PodDeletionCost:21- PodDisruptionBudget:3-24:true@24 PodDisruptionConditions:25-33:true@31
PodHasNetworkCondition:25-27 PodHostIPs:28-31:true@30 PodIndexLabel:28-:true@32 PodLevelResources:32-
PodLifecycleSleepAction:29-:true@34 PodLifecycleSleepActionAllowZero:32-:true@34 PodLogsQuerySplitStreams:32-
PodObservedGenerationTracking:33- PodOverhead:16-25:true@24 PodPriority:8-18 PodReadinessGates:11-16
PodReadyToStartContainersCondition:28- PodSchedulingReadiness:26-:true@30 PodSecurity:22-27:true@25
PodShareProcessNamespace:10-19 PodTopologyLabelsAdmission:33- PortForwardWebsockets:30-
PreferNominatedNode:21-25:true@24 PreferSameTrafficDistribution:33- PreventStaticPodAPIReferences:34-
ProbeTerminationGracePeriod:21-28 ProcMountType:12- ProxyTerminatingEndpoints:22-29:true@29 QOSReserved:11-
ReadOnlyAPIDataVolumes:8-10 ReadWriteOncePod:22-30:true@29 RecoverVolumeExpansionFailure:23-:true@34
RecursiveReadOnlyMounts:30-:true@33 ReduceDefaultCrashLoopBackOffDecay:33-
RelaxedDNSSearchValidation:32-:true@34 RelaxedEnvironmentVariableValidation:30-:true@34
RelaxedServiceNameValidation:34- ReloadKubeletServerCertificateFile:31- RemainingItemCount:15-32:true@29
RemoteRequestHeaderUID:32- RemoveSelfLink:16-29:true@24 RequestManagement:15-17
ResilientWatchCacheInitialization:31-:true@34 ResourceHealthStatus:31- ResourceLimitsPriorityFunction:9-19
ResourceQuotaScopeSelectors:11-18 RestartAllContainersOnContainerExits:35-
RetroactiveDefaultStorageClass:25-28 RetryGenerateName:30-:true@32 RootCAConfigMap:13-22
RotateKubeletClientCertificate:8-21 RotateKubeletServerCertificate:7- RunAsGroup:14-22 RuntimeClass:12-23
RuntimeClassInImageCriApi:29- SCTPSupport:12-22 SELinuxChangePolicy:32- SELinuxMount:30-
SELinuxMountReadWriteOncePod:25- ScheduleDaemonSetPods:11-18 SchedulerAsyncAPICalls:34-
SchedulerAsyncPreemption:32- SchedulerPopFromBackoffQ:33- SchedulerQueueingHints:28-:true@34
SeccompDefault:22-28 SecurityContextDeny:27-29 SelectorIndex:18-24:true@24 SeparateCacheWatchRPC:28-
SeparateTaintEvictionController:29-:true@34 ServerSideApply:14-31:true@29
ServerSideFieldValidation:23-31:true@29 ServiceAccountIssuerDiscovery:18-23
ServiceAccountNodeAudienceRestriction:32- ServiceAccountTokenJTI:29-:true@32
ServiceAccountTokenNodeBinding:29-:true@33 ServiceAccountTokenNodeBindingValidation:29-:true@32
ServiceAccountTokenPodNodeInfo:29-:true@32 ServiceAppProtocol:18-22 ServiceIPStaticSubrange:24-27
ServiceInternalTrafficPolicy:21-27 ServiceLBNodePortControl:20-25:true@24
ServiceLoadBalancerClass:21-25:true@24 ServiceLoadBalancerFinalizer:15-20 ServiceNodeExclusion:8-22
ServiceNodePortStaticSubrange:27-30:true@29 ServiceTopology:17-22 ServiceTrafficDistribution:30-:true@33
SetHostnameAsFQDN:19-23 SidecarContainers:28-:true@33 SizeBasedListCostEstimate:34-
SizeMemoryBackedVolumes:20-34:true@32 SkipReadOnlyValidationGCE:28-30 StableLoadBalancerNodeSet:27-31:true@30
StartupProbe:16-23 StatefulSetAutoDeletePVC:23-:true@32 StatefulSetMinReadySeconds:22-26:true@25
StatefulSetSemanticRevisionComparison:34- StatefulSetStartOrdinal:26-33:true@31 StorageCapacityScoring:33-
StorageNamespaceIndex:30- StorageObjectInUseProtection:10-24:true@24 StorageVersionAPI:20-
StorageVersionHash:14- StorageVersionMigrator:30- StreamingCollectionEncodingToJSON:33-:true@34
StreamingCollectionEncodingToProtobuf:33-:true@34 StreamingProxyRedirects:5-23
StrictCostEnforcementForVAP:30-:true@32 StrictCostEnforcementForWebhooks:30-:true@32
StrictIPCIDRValidation:33- StructuredAuthenticationConfiguration:29-:true@34
StructuredAuthenticationConfigurationEgressSelector:34- StructuredAuthenticationConfigurationJWKSMetrics:35-
StructuredAuthorizationConfiguration:29-:true@32 SupplementalGroupsPolicy:31- SupportIPVSProxyMode:8-20
SupportNodePidsLimit:14-23 SupportPodPidsLimit:10-23 SuspendJob:21-25:true@24 Sysctls:11-22
SystemdWatchdog:32- TTLAfterFinished:12-24:true@24 TaintBasedEvictions:6-20 TaintNodesByCondition:8-18
TaintTolerationComparisonOperators:35- TokenRequest:10-21 TokenRequestProjection:11-21
TokenRequestServiceAccountUIDValidation:34- TopologyAwareHints:21-:true@33 TopologyManager:16-28
TopologyManagerPolicyAlphaOptions:26- TopologyManagerPolicyBetaOptions:26- TopologyManagerPolicyOptions:26-
TranslateStreamCloseWebsocketRequests:29- UnauthenticatedHTTP2DOSMitigation:28-
UnknownVersionInteroperabilityProxy:28- UserNamespacesHostNetworkSupport:35-
UserNamespacesPodSecurityStandards:29-34 UserNamespacesStatelessPodsSupport:25-27 UserNamespacesSupport:28-
ValidateProxyRedirects:12-23 ValidatingAdmissionPolicy:26-31:true@30 VolumeAttributesClass:29-
VolumeCapacityPriority:21-32 VolumeLimitScaling:35- VolumePVCDataSource:15-21 VolumeScheduling:9-16
VolumeSnapshotDataSource:12-22 VolumeSubpath:10-24:true@24 VolumeSubpathEnvExpansion:14-23
WarningHeaders:19-23 WatchBookmark:15-32:true@24 WatchCacheInitializationPostStartHook:31-
WatchFromStorageWithoutResourceVersion:26-:false@33 WatchList:27- WatchListClient:30- WinDSR:14-:true@34
WinOverlay:14-:true@34 WindowsCPUAndMemoryAffinity:32- WindowsEndpointSliceProxying:19-24:true@24
WindowsGMSA:14-18 WindowsGracefulNodeShutdown:32- WindowsHostNetwork:26- WindowsHostProcessContainers:22-27
WindowsRunAsUserName:16-20 ZeroLimitedNominalConcurrencyShares:29-31:true@30
`;
