// As little of a core library as the compilers need. The program is never run.
#pragma warning disable CS0169, CS0649, CS0660, CS0661

namespace System
{
    public class Object
    {
        IntPtr m_pEEType;
        public virtual int GetHashCode() => 0;
    }

    public struct Void { }
    public struct Boolean { }
    public struct Char { }
    public struct SByte { }
    public struct Byte { }
    public struct Int16 { }
    public struct UInt16 { }
    public struct Int32 { }
    public struct UInt32 { }
    public struct Int64 { }
    public struct UInt64 { }
    public struct IntPtr { }
    public struct UIntPtr { }
    public struct Single { }
    public struct Double { }
    public struct Nullable<T> where T : struct { bool hasValue; T value; }
    public struct RuntimeTypeHandle { }
    public struct RuntimeMethodHandle { }
    public struct RuntimeFieldHandle { }
    public abstract class ValueType { }
    public abstract class Enum : ValueType { }
    public sealed class String { int _stringLength; char _firstChar; }
    public abstract class Array { int _numComponents; public int Length => _numComponents; }
    class Array<T> : Array { }
    public abstract class Delegate { }
    public abstract class MulticastDelegate : Delegate { }
    public delegate void Action();
    class RuntimeType { }
    public class Exception { }
    public class Attribute { }
    public enum AttributeTargets { }

    public sealed class AttributeUsageAttribute : Attribute
    {
        public AttributeUsageAttribute(AttributeTargets targets) { }
        public bool AllowMultiple { get; set; }
        public bool Inherited { get; set; }
    }
}

namespace System.Threading.Tasks
{
    public class Task { }
}

namespace System.Runtime
{
    class RuntimeExports { static object RhBox(IntPtr type, ref byte data) => null; }

    class TypeCast
    {
        static object IsInstanceOfClass(IntPtr type, object item) => item;
        static bool IsInstanceOfException(IntPtr type, object item) => true;
        static void StelemRef(Array array, nint index, object item) { }
    }
}

namespace System.Runtime.CompilerServices
{
    public class RuntimeHelpers { }

    public enum MethodImplOptions { NoInlining = 8 }
    public class MethodImplAttribute : Attribute { public MethodImplAttribute(MethodImplOptions options) { } }

    public interface INotifyCompletion { void OnCompleted(Action next); }

    public interface IAsyncStateMachine
    {
        void MoveNext();
        void SetStateMachine(IAsyncStateMachine machine);
    }

    public struct AsyncVoidMethodBuilder
    {
        public static AsyncVoidMethodBuilder Create() => default;
        public void Start<T>(ref T machine) where T : IAsyncStateMachine => machine.MoveNext();
        public void AwaitOnCompleted<TAwaiter, T>(ref TAwaiter awaiter, ref T machine)
            where TAwaiter : INotifyCompletion where T : IAsyncStateMachine { }
        public void AwaitUnsafeOnCompleted<TAwaiter, T>(ref TAwaiter awaiter, ref T machine) { }
        public void SetStateMachine(IAsyncStateMachine machine) { }
        public void SetException(Exception error) { }
        public void SetResult() { }
    }
}

namespace System.Runtime.InteropServices
{
    public sealed class UnmanagedCallersOnlyAttribute : Attribute { public string EntryPoint; }
}

namespace Internal.Runtime.CompilerHelpers
{
    class ThrowHelpers
    {
        static void ThrowIndexOutOfRangeException() { }
        static void ThrowOverflowException() { }
        static void ThrowDivideByZeroException() { }
    }
}
