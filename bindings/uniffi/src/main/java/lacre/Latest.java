package lacre;

/** An object's newest known state. Unless it is certain, a newer one may exist: fetch the object. */
public record Latest<T>(T object, boolean certain) {
    /** {@code object()}, whose name is a keyword in Kotlin. */
    public T resource() {
        return object;
    }

    /** Without the object, which holds personal data. */
    @Override
    public String toString() {
        return "Latest(certain=" + certain + ")";
    }
}
