/* link_names.h: the runtime's symbols that the agent wraps or calls.
 *
 * The linker needs these names, so they are macros and not rows of facts.def. A NEEDS in agent/
 * says which of them a feature depends on, and `aotsym fix` warns of a feature whose symbol is
 * missing. */
#pragma once

/* The end of the mangled name of a function that fires an event: its two activity ids. Their type
 * was renamed in .NET 10. */
#define CLR_OLD_GUIDS(again) "PK5_GUID" again
#define CLR_NEW_GUIDS(again) "PK14minipal_guid__" again

/* Threads and their statics. */
#define CLR_LINK_THREAD_SHUTDOWN "_Z21RuntimeThreadShutdownPv"
#define CLR_LINK_REGISTER_STATICS "RhRegisterInlinedThreadStaticRoot"
#define CLR_LINK_CURRENT_THREAD "tls_CurrentThread"
#define CLR_LINK_THREAD_STATICS "RhGetThreadStaticStorage"

/* Allocations. */
#define CLR_LINK_FIRE_ALLOCATION_SAMPLED                                                           \
    "_Z24FireEtwAllocationSampledjtPKvPKDsS0_mm" CLR_NEW_GUIDS("S5_")
#define CLR_LINK_IS_PROVIDER_ENABLED "_Z24IsRuntimeProviderEnabledhm"
#define CLR_LINK_ALLOCATED_BYTES "RhGetAllocatedBytesForCurrentThread"
#define CLR_LINK_DRAWS_SAMPLES "_Z21FireAllocationSampled14GC_ALLOC_FLAGSmmP6Object"
#define CLR_LINK_FIRE_ALLOCATION_TICK "_Z26FireEtwGCAllocationTick_V4jjtmPKvPKDsjS0_m"
#define CLR_LINK_FIRE_TYPES "_Z15FireEtwBulkTypejtiPKv" CLR_NEW_GUIDS("S3_")
#define CLR_LINK_ALLOCATE "RhpGcAlloc"
#define CLR_LINK_ALLOCATE_ARRAY "RhAllocateNewArray"

/* Collections. */
#define CLR_LINK_SUSPEND "_ZN15GCToEEInterface9SuspendEEE14SUSPEND_REASON"
#define CLR_LINK_RESTART "_ZN15GCToEEInterface9RestartEEEb"
#define CLR_LINK_FIRE_GC_START "_ZN3ETW5GCLog11FireGcStartEPNS0_14st_GCEventInfoE"
#define CLR_LINK_FIRE_GC_END "_Z15FireEtwGCEnd_V1jjt"
#define CLR_LINK_GC_EVENT_LEVELS "_ZN13GCEventStatus13enabledLevelsE"
#define CLR_LINK_GC_EVENT_KEYWORDS "_ZN13GCEventStatus15enabledKeywordsE"
#define CLR_LINK_COLLECTION_COUNT "RhGetGcCollectionCount"

/* Waits and throws. */
#define CLR_LINK_WAIT "SystemNative_LowLevelMonitor_Wait"
#define CLR_LINK_TIMED_WAIT "SystemNative_LowLevelMonitor_TimedWait"
#define CLR_LINK_THROW "RhThrowEx"
#define CLR_LINK_THROW_FOR_FAULT "RhThrowHwEx"

/* The start of EventPipe. */
#define CLR_LINK_EP_INITIALIZE "_Z20EventPipe_Initializev"
#define CLR_LINK_EP_SAMPLE_THREADS                                                                 \
    "_Z58ep_rt_aot_sample_profiler_write_sampling_event_for_threadsP6ThreadP15_EventPipeEvent"
#define CLR_LINK_EP_CREATE_THREAD "_Z23ep_rt_aot_thread_createPvS_19EventPipeThreadTypeS_"
#define CLR_LINK_EP_FREE_BUFFER "_Z15ep_rt_aot_vfreePhm"
#define CLR_LINK_EP_PAUSE "_Z43DiagnosticServer_PauseForDiagnosticsMonitorv"

/* EventPipe's providers, events and sessions. */
#define CLR_LINK_EP_CREATE_PROVIDER                                                                \
    "_Z18ep_create_providerPKcPFvPKhmhmmP22_EventFilterDescriptorPvES5_"
#define CLR_LINK_EP_ADD_EVENT                                                                      \
    "_Z21ep_provider_add_eventP18_EventPipeProviderjmj19EventPipeEventLevelbPKhj"
#define CLR_LINK_EP_ALLOCATE_EVENT                                                                 \
    "_Z14ep_event_allocP18_EventPipeProvidermjj19EventPipeEventLevelbPKhj"
#define CLR_LINK_EP_WRITE_FOR_THREAD                                                               \
    "_Z29ep_write_sample_profile_eventP6ThreadP15_EventPipeEventS0_P23_EventPipeStackContentsPhj"
#define CLR_LINK_EP_CURRENT_THREAD "_Z27ep_rt_aot_thread_get_handlev"
#define CLR_LINK_EP_THREAD_ID "_Z23ep_rt_aot_thread_get_idP6Thread"
#define CLR_LINK_EP_WALK_STACK                                                                     \
    "_Z39ep_rt_aot_walk_managed_stack_for_threadP6ThreadP23_EventPipeStackContents"
#define CLR_LINK_EP_WRITE_RUNTIME_EVENT "_Z14ep_write_eventP15_EventPipeEventPhjPKhS3_"
#define CLR_LINK_EP_WRITE_MANAGED_EVENT "_Z16ep_write_event_2P15_EventPipeEventP10_EventDatajPKhS4_"
#define CLR_LINK_READ_SETTING "_ZN8RhConfig11Environment18TryGetBooleanValueEPKcPb"
#define CLR_LINK_EP_STORE_MASK "_Z33ep_rt_aot_volatile_store_uint64_tPVmm"
#define CLR_LINK_EP_ENABLE_WITH_OPTIONS "_Z11ep_enable_3PK23EventPipeSessionOptions"
#define CLR_LINK_EP_INIT_WITH_OPTIONS "_Z17ep_init_session_3PK23EventPipeSessionOptions"
#define CLR_LINK_EP_AWAIT_WRITERS "_Z39ep_session_wait_for_inflight_thread_opsP17_EventPipeSession"
#define CLR_LINK_EP_AWAIT_ROOM                                                                     \
    "_Z42ep_buffer_manager_writer_wait_for_capacityP23_EventPipeBufferManagerP16_EventPipeThread"

/* EventPipe's record of a thread. */
#define CLR_LINK_EP_END_THREAD "_Z24EventPipe_ThreadShutdownv"
#define CLR_LINK_EP_RELEASE_OWN_THREAD "_Z23ep_rt_aot_thread_exitedv"
#define CLR_LINK_EP_OWN_THREAD "_Z13ep_thread_getv"
#define CLR_LINK_EP_MAKE_OWN_THREAD "_Z23ep_thread_get_or_createv"
#define CLR_LINK_EP_RELEASE_THREAD "_Z17ep_thread_releaseP16_EventPipeThread"
#define CLR_LINK_EP_SESSIONS "_ep_sessions"
#define CLR_LINK_EP_SESSION_STATE                                                                  \
    "_Z27ep_thread_get_session_statePK16_EventPipeThreadP17_EventPipeSession"
#define CLR_LINK_EP_BUFFER_LIST                                                                    \
    "_Z39ep_thread_session_state_get_buffer_listPK28_EventPipeThreadSessionState"

/* The runtime's version. */
#define CLR_LINK_VERSION "RhGetRuntimeVersion"
